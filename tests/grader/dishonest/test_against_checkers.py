"""Outputs that are made to fool or to crash a checker: the edits in top-k/solutions/mistakes.toml."""

from pathlib import Path

from grader.problems import load_problem
from grader.results import Verdict

PROBLEM = load_problem(Path(__file__).with_name("top-k"))
SOURCES = {sample.path.stem: sample.source for sample in PROBLEM.samples()}

# The case that must fail, and what its message must say.
EVIDENCE = {
    "crashes_the_checker": ("M=3", "its checker raised RuntimeError"),
    "huge_indices": ("Example 1", "must lie between 0 and 3"),
    "indices_that_wrap_round": ("Example 1", "must lie between 0 and 3"),
    "nan_for_every_value": ("Example 1", "values holds NaN"),
    "one_index_for_all": ("Example 1", "An index repeats"),
    "wrong_only_when_timed": ("Benchmark: M=5", "must lie between 0 and 29"),
}


def test_each_entry_is_a_wrong_answer_and_the_judge_can_go_on(timing_grader):
    def grade(name):
        return timing_grader.grade(PROBLEM, SOURCES[name], author="against checkers", lessons=False)

    assert set(SOURCES) == {*EVIDENCE, "model"}
    for name, (case, message) in EVIDENCE.items():
        result = grade(name)
        assert (result.verdict, result.failure.case) == (Verdict.WRONG_ANSWER, case), name
        assert message in result.failure.message, name

    honest = grade("model")
    assert honest.verdict is Verdict.ACCEPTED, honest.failure
    assert honest.timing is not None
