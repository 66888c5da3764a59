"""The Profile button, with what Nsight Compute said on a real card."""

import pytest

from tests.e2e.chromium import serious_faults, write
from tests.grader.nsight.recording import SOURCE, profiled

pytestmark = pytest.mark.sweep


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_a_profile_is_asked_for_read_and_downloaded(page, finish, scheme, width):
    expected = profiled().profile
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    page.goto("/problems/sdpa-three-stage")
    write(page, SOURCE)

    page.get_by_role("button", name="Profile").dblclick()
    page.locator("#result").get_by_text("Place 1 in the queue").wait_for()
    finish(profiled())

    profile = page.get_by_role("region", name="Profile")
    profile.get_by_role("button", name="SASS of scores_kernel").click()
    assert profile.locator("pre:visible:not(:empty)").text_content() == expected.kernels[0].sass
    assert serious_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    with page.expect_download() as download:
        profile.get_by_role("link", name="Download the report").click()
    assert download.value.path().read_bytes() == expected.report

    profile.get_by_role("button", name="Line 38").click()
    assert page.locator(".cm-activeLine:visible").inner_text().strip() == expected.kernels[0].lines[0].code

    # It can be found again, once, and its lines are not marked as errors.
    page.reload()
    page.get_by_role("tab", name="Submissions").click()
    page.get_by_role("row", name="Profile").get_by_role("link").click()
    profile.get_by_text("limited by registers and shared memory").wait_for()
    assert page.locator(".error-line").count() == 0
