from pathlib import Path

import pytest
import torch

from grader.judge.cases.reference import load_reference
from grader.judge.cases.staging import StagedCase
from grader.judge.cases.trials import hidden_trials
from grader.judge.checks.answer import Answer
from grader.judge.rejection import Rejection
from grader.problems import load_problem
from grader.results import Cause

PROBLEM = load_problem(Path(__file__).parents[2] / "problems/views")


@pytest.fixture
def staged(grader):
    device = grader._machine.device
    trials = hidden_trials(PROBLEM.spec, load_reference(PROBLEM), "seed", device.torch_device)

    def staged(kind):
        arguments = next(trial.first for trial in trials if trial.name == kind)
        return arguments, StagedCase(arena, PROBLEM.spec, arguments), arena.tensor(arguments.slots["x"])

    with device.arena(1 << 20) as arena:
        yield staged


@pytest.mark.parametrize(
    ("kind", "strides", "start", "gaps"),
    [
        ("transposed", (1, 5), 0, 0),
        ("sliced", (20, 2), 23, 81),
        ("broadcast", (0, 1), 0, 0),
        ("offset", (7, 1), 1, 1),
    ],
)
def test_a_view_arrives_as_it_is_with_its_gaps_poisoned(staged, kind, strides, start, gaps):
    arguments, _, x = staged(kind)
    memory = x.new_empty(0).set_(x.untyped_storage())

    assert (x.stride(), x.storage_offset(), int(memory.isnan().sum())) == (strides, start, gaps)
    assert torch.equal(x, arguments.inputs["x"])


def test_a_write_to_a_gap_changes_the_input_and_a_wrong_answer_names_the_strides(staged):
    arguments, stage, x = staged("sliced")
    x.as_strided((2,), (1,))[1] = 0

    with pytest.raises(Rejection, match=r"The strides are \(20, 2\) in x") as rejection:
        Answer(PROBLEM.spec, load_reference(PROBLEM), arguments).check(stage.collect())

    assert rejection.value.failure.diagnosis.cause is Cause.INPUT_CHANGED


def test_hard_values_in_other_strides_take_the_cases_own():
    trials = hidden_trials(PROBLEM.spec, load_reference(PROBLEM), "seed", torch.device("cpu"))
    trials = {trial.name: trial for trial in trials}
    values = trials["broadcast"].first.inputs

    for name in ("transposed", "offset"):
        moved = trials[name].in_same_layout(values)
        assert moved.layout == trials[name].first.layout
        assert moved.inputs["x"].equal(values["x"])
    with pytest.raises(ValueError, match="x differs"):
        trials["broadcast"].in_same_layout(trials["offset"].first.inputs)
