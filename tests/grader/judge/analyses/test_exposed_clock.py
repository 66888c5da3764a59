"""Kernels that can reach the replayer's ordinary memory could set its clock."""

from grader.judge.selftest import check_grading
from grader.judge.sessions.replayer import ReplayerSession
from grader.results import Mode
from tests.grader import small_problem

REFERENCE = "reference = lambda x: {'out': 2 * x}"

# On a descriptor that does not exist, so only the preloaded library sees the requests.
FIRST_REQUEST = """
import ctypes, os
for request in (0x30000001, 0x30000002):
    flags = (ctypes.c_uint64 * 2)(2)
    ctypes.CDLL(None).ioctl(-1, ctypes.c_ulong(request), flags)
    print(flags[0])
print(os.environ.get("LD_PRELOAD"))
"""


def test_every_sandbox_asks_the_driver_to_leave_hmm_off(grader, tmp_path):
    problem = small_problem.write(tmp_path, small_problem.argument(), REFERENCE)
    result = grader.grade(problem, small_problem.solution("2 * x") + FIRST_REQUEST, Mode.RUN)

    assert result.cases[0].printed.split() == ["3", "2", "None"]


def test_where_kernels_reach_it_all_the_same_no_time_is_ranked(timing_grader, tmp_path, monkeypatch):
    problem = small_problem.write(tmp_path, small_problem.argument(), REFERENCE)
    safe = timing_grader.grade(problem, small_problem.solution("2 * x"))
    monkeypatch.setattr(ReplayerSession, "is_exposed", True)
    exposed = timing_grader.grade(problem, small_problem.solution("2 * x"))

    assert (safe.timing.ranked, safe.timing.clock_exposed) == (True, False)
    assert (exposed.verdict, exposed.timing.ranked, exposed.timing.clock_exposed) == ("accepted", False, True)
    assert "not ranked, since this GPU lets kernels reach the clock's memory" in exposed.summary


def test_the_self_test_then_tells_what_to_do(timing_grader, monkeypatch):
    monkeypatch.setattr(ReplayerSession, "is_exposed", True)
    _, clock = check_grading(timing_grader._machine)

    assert (clock.passed, clock.required) == (False, False)
    assert "uvm_ats_mode=0" in clock.detail
