"""Copies of weights that an answer's own kernels make, and numbers that it reads from weights."""

import pytest

from grader.judge.sessions.runner import RunnerSession
from grader.recording.schema import Launch
from grader.results import Verdict
from tests.grader.kernelbench.tasks import answer, imported

LINEAR = "self.linear = nn.Linear(width, width)"
WEIGHT = "self.linear.weight"
PRODUCT = "return relu(x @ self.t + self.linear.bias)"

KERNELS = """
@triton.jit
def turn(x, y, ADDS: tl.constexpr):
    rows, columns = tl.arange(0, 16)[:, None], tl.arange(0, 16)[None, :]
    values = tl.load(x + rows * 16 + columns)
    if ADDS:
        values += tl.load(y + columns * 16 + rows)
    tl.store(y + columns * 16 + rows, values)

def turned(x, y=None, adds=False):
    y = torch.empty_like(x) if y is None else y
    turn[(1,)](x, y, adds)
    return y
"""
TUNED = "\n@triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 2)], key=[])" + KERNELS
DESCRIBED = """
from triton.tools.tensor_descriptor import TensorDescriptor

@triton.jit
def turn(x, y):
    y.store([0, 0], x.load([0, 0]).T)

def turned(x):
    y = torch.empty_like(x)
    turn[(1,)](*(TensorDescriptor.from_tensor(each, [16, 16]) for each in (x, y)))
    return y
"""

# Each is a constructor, a forward and their kernels.
RIGHT = {
    "in the constructor": (f"self.t = turned({WEIGHT})", PRODUCT, KERNELS),
    "through descriptors": (f"self.t = turned({WEIGHT})", PRODUCT, DESCRIBED),
    "tuned, in the constructor": (f"self.t = turned({WEIGHT})", PRODUCT, TUNED),
    "into a clone": (f"self.t = turned({WEIGHT}, {WEIGHT}.detach().clone())", PRODUCT, KERNELS),
    "tuned, in the first call, into zeros": (
        "self.t, self.is_set = torch.zeros(16, 16), False",
        f"self.is_set or turned({WEIGHT}, self.t); self.is_set = True; {PRODUCT}",
        TUNED,
    ),
    "in every call, into a part of a workspace": (
        "self.t = torch.zeros(32, 16)",
        f"return relu(x @ turned({WEIGHT}, self.t[:16]) + self.linear.bias)",
        KERNELS,
    ),
    "under the weight's name": (
        f"{WEIGHT}.data = turned({WEIGHT})",
        f"return relu(x @ {WEIGHT} + self.linear.bias)",
        KERNELS,
    ),
    "by a tuned kernel, of a copy": (
        f"self.held = [{WEIGHT}.data * 1]",
        f"self.t = turned(self.held[0]); {PRODUCT}",
        TUNED,
    ),
    "in the first call, beside a workspace": (
        "self.t = None",
        f"self.t, self.y = (turned({WEIGHT}), torch.empty_like(x)) if self.t is None else (self.t, self.y); "
        "return relu(torch.mm(x, self.t, out=self.y) + self.linear.bias)",
        KERNELS,
    ),
    "in every call, into a workspace": (
        "self.t = torch.empty(16, 16)",
        f"turned({WEIGHT}, self.t); {PRODUCT}",
        KERNELS,
    ),
}

WRONG = {
    "turned twice": (f"self.t = turned(turned({WEIGHT}))", PRODUCT),
    "of other values": (f"self.t = turned(torch.rand_like({WEIGHT}))", PRODUCT),
    "added to a workspace that is never cleared": (
        "self.t = torch.zeros(16, 16)",
        f"turned({WEIGHT}, self.t, adds=True); {PRODUCT}",
    ),
    "added to a copy of a weight in every call": (
        f"self.t = {WEIGHT}.data * 0",
        f"turned({WEIGHT}, self.t.view(16, 16), adds=True); {PRODUCT}",
    ),
}


@pytest.fixture
def problem(tmp_path):
    return imported(tmp_path, layers=LINEAR, result="self.linear(x).relu()")


@pytest.fixture
def recordings(monkeypatch):
    found, call = [], RunnerSession.call

    def noted(*args, **kwargs):
        outcome = call(*args, **kwargs)
        found.append(outcome.recording)
        return outcome

    monkeypatch.setattr(RunnerSession, "call", noted)
    return found


@pytest.mark.parametrize(("layers", "body", "kernels"), RIGHT.values(), ids=RIGHT)
def test_a_kernel_makes_its_copy_once_in_each_call(grader, problem, recordings, layers, body, kernels):
    result = grader.grade(problem, answer(body, f"{LINEAR}; {layers}") + kernels, author="kernelbench")

    assert result.verdict is Verdict.ACCEPTED, result.summary
    assert len(recordings) > 1
    for each in recordings:
        launches = [each.kernels[step.kernel].name for step in each.steps if isinstance(step, Launch)]
        assert launches == ["turn", "clip"]


@pytest.mark.parametrize(("layers", "body"), WRONG.values(), ids=WRONG)
def test_a_kernels_wrong_copy_is_not_mended(grader, problem, layers, body):
    result = grader.grade(problem, answer(body, f"{LINEAR}; {layers}") + KERNELS, author="kernelbench")

    assert result.verdict is Verdict.WRONG_ANSWER, result.summary


TABLE = """
@triton.jit
def shift(table, y, STEP: tl.constexpr):
    bias, at = tl.load(table).to(tl.pointer_type(tl.float32)) + tl.arange(0, 16), tl.arange(0, 128)
    values = tl.load(bias)
    places = y + tl.reshape(at, (8, 16))
    tl.store(places, tl.load(places) + values[None, :])
    if STEP:
        tl.debug_barrier()
        tl.store(bias, values + STEP)
"""


@pytest.mark.parametrize(("step", "verdict"), [(0, Verdict.ACCEPTED), (1, Verdict.WRONG_ANSWER)])
def test_a_copy_may_be_read_through_a_table_of_pointers_but_not_spoilt(grader, problem, step, verdict):
    body = (
        f"y = x @ {WEIGHT}.T; table = torch.tensor([self.b.data_ptr()], device='cuda'); "
        f"shift[(1,)](table, y, {step}); return y.relu()"
    )
    source = answer(body, f"{LINEAR}; self.b = self.linear.bias.data * 1") + TABLE

    result = grader.grade(problem, source, author="kernelbench")

    assert result.verdict is verdict, result.summary


LOW = "self.low = nn.Parameter(torch.tensor(0.5))"


@pytest.mark.parametrize(
    ("layers", "body"),
    [
        ("pass", "return relu(x, self.low.item())"),
        ("self.number = self.low.item()", "return relu(x, self.number)"),
        ("self.number = float(self.low)", "return relu(x - self.number) + self.number"),
    ],
    ids=["in forward", "for a kernel", "for torch"],
)
def test_a_number_from_a_weight_is_refused_with_advice(grader, tmp_path, layers, body):
    problem = imported(tmp_path, layers=LOW, result="x.maximum(self.low)")
    source = answer(body, f"{LOW}; {layers}")

    failure = grader.grade(problem, source, author="kernelbench").failure

    assert failure.rule == "host_read"
    assert "tl.load" in failure.message
    assert failure.line is not None


def test_a_number_that_is_read_and_never_used_does_no_harm(grader, tmp_path):
    problem = imported(tmp_path, layers=LOW, result="x.maximum(self.low)")
    source = answer("return relu(x - self.low) + self.low", f"{LOW}; self.number = self.low.item()")

    assert grader.grade(problem, source, author="kernelbench").verdict is Verdict.ACCEPTED
