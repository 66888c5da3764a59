from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from grader.judge.analyses.second_case import other_values
from grader.judge.cases.trials import example_trials
from grader.problems import load_problem

SPEC = load_problem(Path(__file__).parents[2] / "problems/add").spec


@pytest.mark.parametrize("refusals", [2, 99])
def test_values_on_which_the_reference_raises_are_no_second_case(refusals):
    tried = []

    def answer(arguments):
        tried.append(arguments)
        if len(tried) <= refusals:
            raise RuntimeError("repeats can not be negative")

    submission = SimpleNamespace(reference=SimpleNamespace(check=None), answer=answer)
    other = other_values(submission, example_trials(SPEC, torch.device("cpu"))[0])

    assert other.inputs["x"].equal(tried[2].inputs["x"]) if refusals == 2 else other is None
