"""Outputs that solve returns."""

from types import SimpleNamespace

import pytest
import torch

from grader.judge.analyses.baseline import call_baseline
from grader.languages import Language
from grader.recording.recorder import Recorder, RuleError
from grader.toolchains.protocol import ReturnError
from grader.toolchains.triton.returns import checked_results, record_results
from grader.toolchains.triton.torch_watch import Allowance, watching_torch
from tests.grader.conftest import SOURCE
from tests.grader.limits import with_returned, with_rules
from tests.grader.toolchains.triton.test_honest import PROBLEM

RETURNING = with_returned(PROBLEM, "out")
DEVICE = SimpleNamespace(holds=lambda tensor: True)
X, A, B = range(3)


def steps_of(solve, *, may_copy=True):
    """Each step's kind with the buffer that it writes, and the number of scratch buffers."""
    x, outputs = torch.ones(2, 2), {"a": torch.empty(2, 2), "b": torch.empty(2, 2)}
    recorder = Recorder([(tensor, False) for tensor in (x, *outputs.values())], lambda: None)
    with watching_torch(recorder, Allowance(("fill", "copy"), frozenset(["exp"]))):
        returned = solve(x)

    record_results(checked_results(returned, outputs, DEVICE), outputs, recorder, may_copy=may_copy)
    recording = recorder.finish()
    targets = [step.results[0] if step.kind == "operator" else step.target for step in recording.steps]
    return [(step.kind, view.buffer) for step, view in zip(recording.steps, targets, strict=True)], len(
        recording.scratch
    )


RESULTS = {
    "fresh": (lambda x: [x.exp(), torch.zeros(2, 2)], [("operator", A), ("fill", B)], 0),
    "reshaped": (lambda x: (x.view(4).exp().view(2, 2), x.exp()), [("operator", A), ("operator", B)], 0),
    "after scratch": (
        lambda x: (x.exp(), x.exp().exp())[::-1],
        [("operator", B), ("operator", 3), ("operator", A)],
        1,
    ),
    "an input and its view": (lambda x: (x, x.T), [("copy", A), ("copy", B)], 0),
    "one tensor twice": (lambda x: (x.exp(),) * 2, [("operator", A), ("copy", B)], 0),
    "transposed": (lambda x: (x.exp().T, x), [("operator", 3), ("copy", A), ("copy", B)], 1),
    "halves": (lambda x: tuple(torch.zeros(2, 2, 2)), [("fill", 3), ("copy", A), ("copy", B)], 1),
    "a table": (lambda x: (torch.eye(2), x.exp()), [("operator", B), ("copy", A)], 1),
}


@pytest.mark.parametrize(("solve", "steps", "scratch"), RESULTS.values(), ids=RESULTS)
def test_only_what_cannot_stand_for_the_output_is_copied(solve, steps, scratch):
    assert steps_of(solve) == (steps, scratch)


def test_a_view_of_an_input_is_refused_where_copying_is_the_problem():
    with pytest.raises(RuleError, match="The b that solve returns would have to be copied"):
        steps_of(lambda x: (x.exp(), x.T), may_copy=False)


class Subclass(torch.Tensor):
    pass


WRONG = {
    r"must return \(a, b\), and returns nothing": lambda x: None,
    "returns 1 value": lambda x: x,
    "returns 3 values": lambda x: (x, x, x),
    "The b .* is of type float": lambda x: (x, 1.0),
    "is of type Subclass": lambda x: (x, x.as_subclass(Subclass)),
    "dense": lambda x: (x, torch.eye(2).to_sparse()),
    "holds its values": lambda x: (x, torch._neg_view(x)),
    "on the GPU": lambda x: (x, torch.empty(2, 2, device="meta")),
    r"shape \[2, 2\], and has \[4\]": lambda x: (x, x.view(4)),
    "must be float32, and is int32": lambda x: (x, x.view(torch.int32)),
}


@pytest.mark.parametrize(("words", "solve"), WRONG.items(), ids=WRONG)
def test_what_cannot_be_the_outputs_is_named(words, solve):
    with pytest.raises(ReturnError, match=words):
        steps_of(solve)


def test_only_a_triton_solve_and_the_baseline_lose_the_parameter():
    x = torch.arange(6.0).view(2, 3)
    returned = call_baseline(RETURNING.spec, lambda x, y, rows: x.T, {"x": x, "y": x, "rows": 2, "out": None})

    assert returned["out"].is_contiguous() and returned["out"].equal(x.T)
    assert RETURNING.signature(Language.TRITON) == "solve(x, y, rows) -> out"
    assert RETURNING.signature(Language.CUDA) == PROBLEM.signature(Language.CUDA)


def returning(before="", after="return out", count="n"):
    source = SOURCE.replace("rows, out):", f"rows):\n    out = torch.empty_like(x); {before}")
    return source.replace("out, n, 32)", f"out, {count}, 32)") + f"    {after}\n"


def test_a_returned_output_is_neither_a_copy_nor_scratch(timing_grader):
    result = timing_grader.grade(with_rules(RETURNING, torch=(), max_scratch_bytes="0"), returning())

    assert result.verdict == "accepted", result.failure
    assert [kernel.name for kernel in result.timing.kernels] == ["add"]


def test_libraries_work_around_a_kernel_under_the_clock(timing_grader):
    convolved = "torch.conv2d(x[None, None], x.new_ones(1, 1, 1, 1))[0, 0]"
    source = returning(
        before=f"torch.backends.cudnn.allow_tf32 = False; x = {convolved}",
        after="return out @ torch.eye(x.shape[1], device=x.device)",
    )
    result = timing_grader.grade(with_rules(RETURNING, operators=("conv2d", "matmul")), source)

    assert result.verdict == "accepted", result.failure
    assert [kernel.name for kernel in result.timing.kernels] == [
        "torch fill",
        "torch conv2d",
        "add",
        "torch matmul",
    ]


def test_an_element_that_nothing_wrote_is_known_as_such(grader):
    result = grader.grade(RETURNING, returning(count="n - 3"), lessons=False)

    assert (result.verdict, result.failure.diagnosis.cause) == ("wrong_answer", "never_written")


def test_a_forgotten_return_is_a_wrong_answer(grader):
    result = grader.grade(RETURNING, returning(after="pass"))

    assert result.verdict == "wrong_answer"
    assert result.failure.message == "solve must return the tensor out, and returns nothing."
