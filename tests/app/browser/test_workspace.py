import pytest

from store import queue
from tests.e2e import add_one
from tests.e2e.chromium import editor, write
from tests.store.results import CASE, failed, timed

pytestmark = pytest.mark.sweep

ADD_ONE = f"/problems/{add_one.SLUG}"
ATTENTION = "/problems/sdpa-three-stage"
STARTER = "def solve(x, out):\n    pass"
MARKUP = "<img src=x onerror=alert(1)>"


def source_of(page):
    return editor(page).inner_text().strip()


def wait_for_result(page, text):
    page.locator("#result").get_by_text(text).first.wait_for()


def submit(page):
    page.get_by_role("button", name="Submit").click()
    wait_for_result(page, "in the queue")


def test_the_catalogue_filters_as_one_types(page):
    page.goto("/")
    page.keyboard.press("/")
    page.keyboard.type("quick grade")
    page.wait_for_url("/?search=quick+grade")

    assert page.locator("#path li a").first.inner_text() == "Add one"


def test_a_track_opens_its_language_once(page):
    page.goto("/")
    page.locator("#track-cuda").get_by_role("link", name="Start").click()
    page.wait_for_url("/problems/vector-add?track=cuda")
    assert "__global__" in source_of(page)

    page.get_by_label("Language").select_option("triton")
    page.reload()
    assert "triton" in source_of(page)


def test_a_submissions_page_opens_it_in_the_editor_once_and_keeps_the_draft(guest_page, sign_in):
    page, client = guest_page, sign_in("learner-1")
    draft = "/api/v1/problems/vector-add/drafts/cuda"
    change = {"source": "// my draft", "base_revision": 0}
    client.put(draft, json=change, headers={"X-CSRF-Token": client.csrf_token()}).raise_for_status()
    page.goto(client.submit("// earlier", problem="vector-add", language="cuda").removeprefix("/api/v1"))

    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.get_by_role("link", name="Open in the editor").click()
    assert source_of(page) == "// earlier"
    assert "// my draft" in client.get(f"{draft}/versions").text

    write(page, "// later")
    page.reload()
    assert (source_of(page), "#" in page.url) == ("// later", False)


def test_run_takes_the_open_custom_input_and_its_result_outlasts_a_reload(page, commit, claim):
    page.goto(ADD_ONE)
    page.get_by_role("tab", name="Submissions").click()
    page.get_by_role("button", name="Runs").click()
    page.get_by_role("tab", name="Custom input").click()
    page.locator("#input-x").fill("[41]")
    page.get_by_role("button", name="Run", exact=True).click()
    wait_for_result(page, "in the queue")

    job = claim()
    assert job.inputs == {"x": [41]}
    commit(queue.finish, job, failed("once"))
    page.locator("#submissions").get_by_role("link", name="Wrong answer").wait_for()

    page.reload()
    wait_for_result(page, "? is an element that your solution never wrote")


def test_hints_open_one_at_a_time(page):
    page.goto(ATTENTION)
    shown = page.locator(".hint:visible summary")
    assert shown.all_inner_texts() == ["Hint 1 of 3"]
    assert page.locator(".hint p:visible").count() == 0

    shown.press("Enter")

    assert shown.all_inner_texts() == ["Hint 1 of 3", "Hint 2 of 3"]
    assert page.locator(".hint:has(p:visible)").count() == 1


def test_an_interactive_figure_takes_the_place_of_the_picture(page):
    page.goto(ATTENTION)
    page.locator("#figure").get_by_role("button", name="FlashAttention").wait_for()

    assert page.locator("#figure img").count() == 0


def test_a_draft_survives_a_reload_and_signing_in_but_is_not_shared(guest_page, sign_in):
    guest_page.goto(ADD_ONE)
    write(guest_page, "my_draft = 1")
    guest_page.reload()
    assert source_of(guest_page) == "my_draft = 1"

    sign_in("learner-1")
    guest_page.reload()
    assert source_of(guest_page) == "my_draft = 1"

    sign_in("learner-2")
    guest_page.reload()
    assert source_of(guest_page) == STARTER


def test_the_editor_completes_tritons_names(page):
    page.goto(ADD_ONE)
    write(page, "tl.")
    page.keyboard.type("program_")
    page.get_by_role("option", name="program_id").click()

    assert source_of(page) == "tl.program_id"


def test_a_reset_can_be_undone_and_an_earlier_submission_loaded(guest_page, sign_in):
    page = guest_page
    client = sign_in("learner-1")
    client.submit("earlier = 1")
    page.goto(ADD_ONE)
    write(page, "my_draft = 1")

    page.get_by_role("button", name="Reset").click()
    assert source_of(page) == STARTER
    page.get_by_role("button", name="Undo").click()
    assert source_of(page) == "my_draft = 1"

    page.get_by_role("tab", name="Submissions").click()
    page.get_by_role("button", name="Load").click()
    page.get_by_text("Submission loaded").wait_for()
    assert source_of(page) == "earlier = 1"


def test_a_submission_is_followed_through_the_queue_and_across_a_reload(page, ada, commit, claim):
    ada.submit()
    page.goto(ADD_ONE)
    submit(page)
    wait_for_result(page, "Place 2 in the queue")

    claim()
    wait_for_result(page, "Place 1 in the queue")

    page.reload()
    job = claim()
    commit(queue.record_case, job, CASE)
    wait_for_result(page, "1 case finished")
    assert CASE.name in page.locator(".cases").inner_text()

    commit(queue.finish, job, timed())
    assert page.locator("#result .verdict").inner_text() == "Accepted"


def test_a_submission_is_followed_after_a_proxy_has_failed(page, finish):
    for address in ("**/events", "**/result"):
        page.route(address, lambda route: route.fulfill(status=502), times=1)
    page.goto(ADD_ONE)
    submit(page)

    finish(timed())

    assert page.locator("#result .verdict").inner_text() == "Accepted"
    assert "502" in page.errors.pop()
    assert "502" in page.errors.pop()


def test_a_queued_submission_can_be_cancelled(page, claim):
    page.goto(ADD_ONE)
    submit(page)

    page.get_by_role("button", name="Cancel").click()
    wait_for_result(page, "Cancelled")

    assert claim() is None


def test_an_error_is_marked_on_its_line_as_text_until_the_line_is_edited(page, finish):
    page.goto(ADD_ONE)
    write(page, "".join(f"# {number} {MARKUP}\n" for number in range(1, 21)))
    submit(page)
    finish(failed(MARKUP))

    assert page.locator(".error-line").inner_text() == f"# 17 {MARKUP}"
    assert page.locator(".error-message").inner_text() == f"message {MARKUP}"
    assert page.locator("main img").count() == 0

    page.get_by_role("button", name="Go to line 17").click()
    page.keyboard.press("Delete")
    assert page.locator(".error-line").count() == 0


def test_a_ragged_input_is_pointed_out_and_kept(page):
    page.goto(ATTENTION)
    page.get_by_role("tab", name="Custom input").click()
    page.locator("#input-K").fill("[[1, 2], [3]]")
    page.get_by_role("button", name="Run this input").click()

    assert page.locator("[aria-invalid]:focus").get_attribute("name") == "K"
    assert "K is ragged" in page.get_by_role("alert").inner_text()
    assert "422" in page.errors.pop()

    page.reload()
    assert page.locator("#input-K").input_value() == "[[1, 2], [3]]"


@pytest.mark.parametrize(("keys", "mode"), [("Control+Enter", "run"), ("Control+Shift+Enter", "submit")])
def test_a_shortcut_sends_the_source_unchanged(page, keys, mode, claim):
    page.goto(ADD_ONE)
    editor(page).press(keys)
    wait_for_result(page, "in the queue")

    job = claim()
    assert (job.mode, job.source.strip()) == (mode, STARTER)


def test_the_keyboard_works_the_tabs_and_the_panes_and_can_leave_the_editor(page):
    page.goto(ADD_ONE)
    page.get_by_role("tab", name="Problem").press("ArrowLeft")
    page.get_by_text("Solve it first").wait_for()

    editor(page).press("Tab")
    assert editor(page).inner_text().startswith("    def solve")

    height = page.locator("#writing").bounding_box()["height"]
    for key in ("Escape", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    assert page.locator("#writing").bounding_box()["height"] > height
