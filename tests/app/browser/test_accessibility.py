"""Every page and state, scanned by axe-core and checked for sideways scrolling."""

import pytest

from grader.results import Device
from store import heartbeats
from tests.e2e.chromium import serious_faults
from tests.store.abilities import GPU, abilities
from tests.store.results import failed, timed

SLUG = "sdpa-three-stage"
WORKSPACE = f"/problems/{SLUG}"


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_no_page_has_a_serious_fault(guest_page, sign_in, ada, finish, announce, commit, scheme, width):
    page = guest_page
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    faults = []

    def scan():
        faults.extend((page.url, *fault) for fault in serious_faults(page))
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url

    for address in ("/sign-in", "/sign-up"):
        page.goto(address)
        scan()

    ada.submit(problem=SLUG)
    finish(timed())
    client = sign_in("an-admin-whose-name-is-longer-than-a-phone-is-wide-by-some-way", "admin")
    submission = client.submit("def solve():\n    return 1  # one", problem=SLUG).removeprefix("/api/v1")
    finish(timed())

    for address in ("/", "/account", "/admin", "/submissions?everyone=true", submission):
        page.goto(address)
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

    assert faults == []
