"""The performance panel, for a made-up result and for each that was recorded on a real GPU."""

import pytest

from grader.results import Result
from tests.e2e.server import CHECKOUT
from tests.store.results import timed

pytestmark = pytest.mark.sweep

SLUG = "sdpa-three-stage"
RESULTS = {"made-up": timed()} | {
    f"recorded-{path.stem}": Result.model_validate_json(path.read_text())
    for path in sorted((CHECKOUT / "tests/e2e/recorded").glob("*.json"))
}


@pytest.mark.parametrize("result", RESULTS.values(), ids=RESULTS)
def test_the_panel_opens_after_a_timed_submission(page, ada, finish, result):
    timing = result.timing
    ada.submit(problem=SLUG)
    finish(timed(timing.median_us * 2, gpu=timing.gpu))

    page.goto(f"/problems/{SLUG}")
    for outcome in (timed(timing.median_us * 3, gpu=timing.gpu), result):
        page.get_by_role("button", name="Submit").click()
        page.locator("#result").get_by_text("in the queue").wait_for()
        finish(outcome)

    panel = page.get_by_role("tabpanel", name="Performance")
    panel.get_by_role("heading", name=f"{timing.median_us:.2f} µs on {timing.gpu}").wait_for()

    assert f"{timing.baseline_us / timing.median_us:.2f}×" in panel.inner_text()
    assert f"{timing.spread_us:.2f} µs" in panel.inner_text()
    assert "Faster than 1 of 1 other user. Your best has rank 1." in panel.inner_text()
    assert panel.get_by_role("img", name="Roofline plot").locator("circle").count() == 2
    assert panel.get_by_role("img", name="Your times").locator("circle").count() == 2
    assert panel.get_by_role("progressbar").count() == len(timing.kernels) > 0

    for kernel, row in zip(timing.kernels, panel.locator(".kernel-times li").all(), strict=True):
        assert f"{kernel.registers} registers" in row.inner_text()

        for title, text in (("Triton IR", kernel.triton_ir), ("PTX", kernel.ptx)):
            row.get_by_role("button", name=title).click()
            assert row.locator("pre:visible:not(:empty)").text_content() == text
            row.get_by_role("button", name=title).click()
