import pytest
import torch

from grader.judge.cases.trials import example_trials
from grader.judge.rejection import Rejection, violation, with_evidence
from tests.grader.dishonest.test_dishonest import PROBLEM


def test_evidence_leaves_the_device_while_the_grading_has_its_turn(monkeypatch):
    trial, on_host = example_trials(PROBLEM.spec, torch.device("cpu"))[0], object()
    monkeypatch.setattr(type(trial.first), "on_host", lambda _: on_host)

    with pytest.raises(Rejection) as caught, with_evidence(trial, trial.first):
        raise violation("torch", "No.")

    assert caught.value.arguments is on_host
