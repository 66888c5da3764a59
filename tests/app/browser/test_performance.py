"""The performance panel, for a made-up result and for each that was recorded on a real GPU."""

import pytest

from grader.judge.analyses.measurements import combined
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
    finish(timed(timing.median_us * 2, gpu=timing.gpu, clock=timing.clock))

    page.goto(f"/problems/{SLUG}")
    for outcome in (timed(timing.median_us * 3, gpu=timing.gpu, clock=timing.clock), result):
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


def test_several_benchmarks_are_listed_and_drawn_against_size(page, finish):
    sizes = {
        "N=4096": (4.1, 5.2, 49152),
        "N=1048576": (7.5, 9.0, 12582912),
        "N=33554432": (100, 104, 402653184),
    }
    fields = ("case", "median_us", "baseline_us", "bytes_moved", "idle_us", "own_share")
    parts = [
        timed().timing.model_copy(update=dict(zip(fields, (case, *figures, 0.4, 0.8), strict=True)))
        for case, figures in sizes.items()
    ]

    page.goto("/problems/vector-add")
    page.get_by_role("button", name="Submit").click()
    page.locator("#result").get_by_text("in the queue").wait_for()
    finish(timed().model_copy(update={"timing": combined(parts)}))

    panel = page.get_by_role("tabpanel", name="Performance")
    panel.get_by_role("heading", name="14.54 µs on H200").wait_for()
    assert "100.00 µs" in panel.get_by_role("row", name="N=33554432").inner_text()
    assert panel.get_by_role("img", name="against its size").locator("circle").count() == 6
    assert "Your own kernels take 80% of the time." in " ".join(panel.inner_text().split())


def test_a_leaderboard_tells_languages_and_clocks_apart(page, ada, finish):
    for language, result in (("triton", timed(20)), ("cuda", timed(12)), ("cuda", timed(9, clock="events"))):
        ada.submit(problem="vector-add", language=language)
        finish(result)

    page.goto("/problems/vector-add")
    page.get_by_role("tab", name="Leaderboard").click()
    panel = page.get_by_role("tabpanel", name="Leaderboard")
    panel.get_by_role("row", name="CUDA C++ 12.00 µs").wait_for()
    assert not panel.get_by_text("9.00 µs").is_visible()

    panel.get_by_text("by an earlier clock").click()
    assert panel.get_by_text("9.00 µs").is_visible()

    panel.get_by_role("button", name="Triton").click()
    panel.get_by_role("row", name="Triton 20.00 µs").wait_for()
    assert "CUDA" not in panel.get_by_role("table").inner_text()
