import pytest

from grader.nsight.report import without_host_details
from tests.grader.nsight.recording import recorded

REPORT = recorded("attention.ncu-rep")
HOST_DETAILS = [
    b"Xeon",
    b"Linux",
    b"PREEMPT",
    b"x86_64",
    b"127.0.0.1",
    b"/usr/bin/python",
    b"/opt/nvidia",
    b"\x2a\x02vm",
]


def test_the_host_is_taken_out_and_the_card_and_the_source_stay():
    cleaned = without_host_details(REPORT, "solution.py")

    assert [detail for detail in HOST_DETAILS if detail not in REPORT] == []
    assert [detail for detail in HOST_DETAILS if detail in cleaned] == []
    assert b"NVIDIA H200" in cleaned
    assert b"def scores_kernel(" in cleaned
    assert without_host_details(cleaned, "solution.py") == cleaned


def test_a_file_that_is_not_the_solution_is_not_handed_out():
    assert b"def scores_kernel(" not in without_host_details(REPORT, "solution.cu")


@pytest.mark.parametrize(
    "report", [b"", b"PK\3\4", REPORT[:-1], REPORT + b"more"], ids=["empty", "other", "cut", "longer"]
)
def test_what_cannot_be_read_whole_is_refused(report):
    with pytest.raises(ValueError, match="report"):
        without_host_details(report, "solution.py")
