"""Every page and state, scanned by axe-core and checked for sideways scrolling."""

import pytest

from grader.results import Device
from store import heartbeats
from tests.app.taught_course import teach
from tests.e2e.chromium import serious_faults
from tests.store import uploading
from tests.store.abilities import GPU, abilities
from tests.store.results import failed, timed

pytestmark = pytest.mark.sweep

SLUG = "sdpa-three-stage"
WORKSPACE = f"/problems/{SLUG}"


@pytest.fixture(params=[("light", 1440), ("dark", 390)], ids=["light-1440", "dark-390"])
def scan(request, guest_page):
    """Scans the page as it is now. `scan.faults` collects what is wrong."""
    page, (scheme, width) = guest_page, request.param
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})

    def scan():
        scan.faults.extend((page.url, *fault) for fault in serious_faults(page))
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url

    scan.faults = []
    return scan


def test_no_page_has_a_serious_fault(guest_page, sign_in, ada, finish, announce, commit, scan):
    page = guest_page
    for address in ("/sign-in", "/sign-up"):
        page.goto(address)
        scan()

    ada.submit(problem=SLUG)
    finish(timed())
    client = sign_in("an-admin-whose-name-is-longer-than-a-phone-is-wide-by-some-way", "admin")
    submission = client.submit("def solve():\n    return 1  # one", problem=SLUG).removeprefix("/api/v1")
    finish(timed())

    for address in ("/", "/account", "/admin", "/admin/users/1", "/submissions?everyone=true", submission):
        page.goto(address)
        scan()

    for findings in ((), (uploading.FAULTY, uploading.SOUND)):
        commit(uploading.add, client.user, reference_py=f"# {len(findings)}")
        page.goto(f"/uploads/{commit(uploading.verify, *findings)}")
        scan()
    page.goto("/uploads")
    scan()

    page.goto("/problems/vector-add")
    page.get_by_label("Language").select_option("cuda")
    scan()

    for device in (GPU, Device(kind="gpu", name="NVIDIA RTX PRO 6000 Blackwell Workstation Edition")):
        announce(device)
    commit(heartbeats.beat, "broken", abilities(), fault="The self-test gave a wrong answer.")
    page.reload()
    scan()

    ada.submit()
    page.goto("/admin/queue")
    scan()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("Nothing is waiting").wait_for()

    page.goto(WORKSPACE)
    page.get_by_role("button", name="Submit").click()
    page.locator("#result").get_by_text("in the queue").wait_for()
    finish(failed("text"))
    page.locator(".error-message").wait_for()
    scan()

    page.get_by_role("tab", name="Custom input").click()
    for tab in ("Submissions", "Performance", "Leaderboard", "Solution"):
        page.get_by_role("tab", name=tab).click()
        page.get_by_role("tabpanel", name=tab).locator("*").first.wait_for()
        scan()

    assert scan.faults == []


def test_no_page_of_a_course_has_a_serious_fault(guest_page, sign_in, signed_in, web, finish, scan):
    page = guest_page
    learner = signed_in("learner-1")
    term = teach(sign_in("instructor-1", "instructor"), learner, finish, "WiderThanAPhone" * 4)

    def visit(*addresses):
        for address in addresses:
            assert page.goto(address).ok
            scan()

    visit(term.welcome, term.join, *term.teacher_pages)
    page.get_by_role("button", name="Apply", exact=True).click()
    scan()
    page.get_by_role("button", name="Apply it").click()
    page.get_by_text("The regrade is applied").wait_for()

    page.goto(f"{term.assignment}/regrades")
    page.get_by_role("button", name="Start the regrade").click()
    page.get_by_text("0 of 2 graded").wait_for()
    page.wait_for_load_state()
    scan()

    page.goto(f"{term.course}/roster")
    roster = f"{term.roster}learner-3,Learner Three,3\ninstructor-1,Instructor One,4\n".encode()
    page.get_by_label("Roster file").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": roster}
    )
    for button, heading in (("Preview", "Nothing has changed yet"), ("Import", "One-time links")):
        page.get_by_role("button", name=button).click()
        page.get_by_role("heading", name=heading).wait_for()
        page.wait_for_load_state()
        scan()

    page.context.add_cookies(
        [{"name": "kernelgrade", "value": learner.cookies["kernelgrade"], "url": web.url}]
    )
    visit(*term.learner_pages, term.submission)

    assert scan.faults == []
