import pytest

from grader.counters import Counter, Counters, LineCounts
from grader.judge.analyses.waste import with_findings

STRIDED = {"load_sectors": 3200, "excess_load_sectors": 2800, "load_bytes": 12800, "least_load_bytes": 12800}
CONFLICTS = {"wavefronts": 3200, "bank_conflicts": 3100}
ATOMICS = {"atomics": 2048, "least_store_bytes": 4}
LOCAL = {"local_accesses": 400}

SENTENCES = [
    (STRIDED, "uses 4 of every 32 bytes that it fetches"),
    ({"store_sectors": 320, "excess_store_sectors": 160, "store_bytes": 5120}, "fills 16 of every 32 bytes"),
    ({"load_sectors": 2000, "load_bytes": 64000, "least_load_bytes": 1000}, "loads each byte 64 times"),
    (CONFLICTS, "takes 32 times the passes through shared memory"),
    (ATOMICS, "makes 2,048 atomic updates to 4 bytes"),
    (LOCAL, "uses an array in local memory"),
    ({"instructions": 100, "idle_lanes": 3100}, "runs with 1 of a warp's 32 lanes"),
    ({"instructions": 1000, "scalar_flops": 64000, "least_load_bytes": 100}, "does 100% of the arithmetic"),
]


def findings(*lines):
    totals = {counter: sum(line.get(counter, 0) for line in lines) for counter in Counter}
    numbered = [LineCounts(line=number, counts=counts) for number, counts in enumerate(lines, 1)]
    return with_findings(Counters(totals=totals, lines=numbered), "case").findings


@pytest.mark.parametrize(("counts", "words"), SENTENCES, ids=[words for _, words in SENTENCES])
def test_each_waste_has_its_sentence(counts, words):
    (finding,) = findings({"instructions": 1}, counts)

    assert finding.message.startswith(f"Line 2 {words}")


def test_the_three_costliest_kinds_are_told_by_their_worst_lines():
    milder = STRIDED | {"excess_load_sectors": 1600}

    assert [finding.line for finding in findings(LOCAL, ATOMICS, milder, STRIDED, CONFLICTS)] == [4, 5, 2]


def test_small_waste_is_not_told():
    misaligned = {"load_sectors": 50000, "excess_load_sectors": 10000}

    assert findings(misaligned, CONFLICTS) == ()


def test_a_submit_is_counted_and_drawn_on_a_hidden_case(grade):
    result = grade({})
    lines = {each.line: each.counts for each in result.counters.lines}
    hidden = [case.name for case in result.cases if case.kind == "hidden"]

    assert result.counters.case in hidden and result.picture.case in hidden
    assert lines[13]["least_load_bytes"] == 2 * lines[14]["least_store_bytes"] > 0
