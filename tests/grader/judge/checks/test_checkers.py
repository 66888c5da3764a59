import dataclasses
from pathlib import Path

import pytest
import torch

from grader.errors import GraderError
from grader.judge.cases.arguments import bind
from grader.judge.cases.reference import load_reference
from grader.judge.cases.staging import poison
from grader.judge.checks.answer import Answer
from grader.judge.checks.rules import check_determinism
from grader.judge.rejection import Rejection
from grader.problems import load_problem
from grader.recording.schema import Recording
from grader.results import Cause, Mode, Verdict

PROBLEM = load_problem(Path(__file__).parents[2] / "problems/compact")
SOURCES = {sample.path.stem: sample.source for sample in PROBLEM.samples()}
POISON = poison(torch.empty(1))


def answer_with(checker=None):
    reference = load_reference(PROBLEM)
    reference = dataclasses.replace(reference, checkers={"out": checker}) if checker else reference
    return Answer(PROBLEM.spec, reference, bind(PROBLEM.spec, {"x": torch.tensor([1.0, -2, 3, 4])}))


def outcome(*out, count=3):
    values = torch.cat([POISON if value is None else torch.tensor([float(value)]) for value in out])
    return answer_with().outcome_of({"out": values, "count": torch.tensor(count)})


def failure(outcome, checker=None):
    with pytest.raises(Rejection) as rejection:
        answer_with(checker).check(outcome)
    return rejection.value.failure


@pytest.mark.parametrize("tail", [None, 0, torch.inf])
def test_any_order_and_any_tail_is_right(tail):
    assert answer_with().check(outcome(4, 1, 3, tail)) == 0


def test_a_refusal_has_the_checkers_message_and_its_map():
    found = failure(outcome(4, -2, 3, None))

    assert found.message == "out holds a value that is no positive element of x."
    assert (found.mismatch.map.cells, found.mismatch.worst.index) == (((0, 1, 0, 0),), (1,))
    assert (found.mismatch.by_checker, found.diagnosis) == (True, None)


def test_a_refusal_that_names_no_elements_has_no_map():
    found = failure(outcome(4, 4, 3, None))

    assert (found.message, found.mismatch) == ("out holds one value in place of another.", None)


def test_the_judge_finds_what_it_can_before_the_checker_is_asked():
    unwritten, miscounted = (
        failure(each, pytest.fail) for each in (outcome(4, 1, None, None), outcome(4, 1, 3, 0, count=-7))
    )

    assert (unwritten.diagnosis.cause, unwritten.mismatch.wrong) == (Cause.NEVER_WRITTEN, 1)
    assert (miscounted.mismatch.argument, miscounted.mismatch.worst.got) == ("count", "-7")


def test_values_that_a_checker_returns_are_compared_as_the_references_are():
    def descending(got, expected, x):
        return x.sort(descending=True).values

    assert answer_with(descending).admits(outcome(4, 3, 1, None))
    assert failure(outcome(4, 1, 3, None), descending).message == "2 of 4 elements of out are wrong."


@pytest.mark.parametrize("checker", [lambda *_: False, lambda got, *_: got["out"] < 0, lambda *_: 1 / 0])
def test_a_broken_checker_is_the_problems_fault(checker):
    with pytest.raises(GraderError, match="checker any_order"):
        answer_with(checker).check(outcome(1, 3, 4, 0))


def test_only_free_elements_may_vary_under_the_rule_on_determinism():
    first, same, other = map(
        answer_with().without_free, (outcome(1, 3, 4, 0), outcome(1, 3, 4, 9), outcome(3, 1, 4, 0))
    )

    check_determinism(first, same, Recording())
    with pytest.raises(Rejection, match="2 elements of out differ"):
        check_determinism(first, other, Recording())


def test_a_custom_input_shows_one_right_answer_and_what_is_free(grader):
    result = grader.grade(PROBLEM, SOURCES["model"], Mode.RUN, inputs={"x": [-1, 5, 0]})
    out = result.cases[0].outputs[0]

    assert (out.got, out.expected, out.by_checker) == ([5, None, None], [5, "any", "any"], True)


def test_a_known_mistake_is_named_in_an_output_with_a_checker(grader):
    result = grader.grade(PROBLEM, SOURCES["squares"].replace("x * x", "x * tl.abs(x)"))

    assert result.verdict is Verdict.WRONG_ANSWER
    assert "the squares are stored" in result.failure.diagnosis.explanation
