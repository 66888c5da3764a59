"""The expected figures are those on Nsight Compute's own page of details."""

import pytest

from grader.nsight import pages
from tests.grader.nsight.recording import NAMES, profiled, recorded

NUMBERED = "\n".join(f"    text of {line}" for line in range(1, 200))


def test_each_kernel_has_its_own_figures():
    scores, softmax, output = profiled().profile.kernels

    assert [kernel.time_us for kernel in (scores, softmax, output)] == [3.07, 3.04, 3.07]
    assert (scores.blocks, scores.threads, scores.registers, scores.shared_bytes) == (128, 256, 35, 24576)
    assert (scores.throughput.compute, scores.throughput.memory, softmax.throughput.memory) == (
        5.6,
        16.0,
        8.2,
    )
    assert dict(scores.occupancy) == {
        "achieved": 12.2,
        "theoretical": 75,
        "resident_blocks": 6,
        "limiters": ("registers", "shared_memory"),
        "waves": 0.16,
    }
    assert (output.occupancy.resident_blocks, output.occupancy.limiters) == (8, ("registers", "warps"))


def test_stalls_are_summed_by_line():
    scores = profiled(NUMBERED).profile.kernels[0]
    worst = scores.lines[0]

    assert [(each.line, each.share) for each in scores.lines[:3]] == [(38, 54.6), (40, 19.1), (41, 9.2)]
    assert (worst.code, worst.stalls[0].reason, worst.stalls[0].share) == (
        "text of 38",
        "long_scoreboard",
        44.7,
    )
    assert (scores.stalls[0].reason, scores.stalls[0].share) == ("long_scoreboard", 48.0)


def test_the_waits_of_wgmma_are_counted_though_the_page_has_no_column_for_them():
    """Of flash-attention's tuned.py. The raw page has 0, 240 and 0 for its kernels."""
    listings = pages._listings(recorded("wgmma-source.csv").decode())

    waits = [sum(each.stalls["warpgroup_arrive"] for each in listing.values()) for listing in listings]
    assert waits == [0, 240, 0]


def test_a_line_that_the_source_lacks_is_left_out():
    assert profiled("one line").profile.kernels[0].lines == ()


def test_the_sass_is_whole_and_in_the_order_of_its_addresses():
    listings = [kernel.sass.split("\n")[1:] for kernel in profiled().profile.kernels]

    assert sum(map(len, listings)) == 464
    assert [rows[0].split()[-3] for rows in listings] == ["LDC"] * 3
    assert [row.split()[0] for row in listings[0] if "HGMMA" in row] == ["40"] * 7 + ["38"]


def test_a_long_listing_is_cut_at_a_row(monkeypatch):
    whole = profiled().profile.kernels[0].sass
    monkeypatch.setattr(pages, "MAX_SASS_CHARACTERS", 500)
    sass = pages.kernel_profiles(
        NAMES, "", *(recorded(f"{page}.csv").decode() for page in ("metrics", "source"))
    )[0].sass

    kept, _, ending = sass.rpartition("\n")
    assert len(sass) <= 500
    assert whole.startswith(kept + "\n")
    assert ending == "[The rest is in the report.]"


def test_pages_of_other_launches_are_refused():
    with pytest.raises(ValueError, match="longer"):
        pages.kernel_profiles(
            NAMES[:2], "", recorded("metrics.csv").decode(), recorded("source.csv").decode()
        )
