"""Answers to imported tasks, graded."""

import gc
from contextlib import contextmanager

import pytest
import torch

from grader.judge.cases.reference import load_reference
from grader.judge.compiling.compilers import Compilers
from grader.judge.scorecard import Scorecard
from grader.kernelbench.weights import pair_weights
from grader.results import Mode, Verdict
from grader.sandbox.cgroup import usable_cores
from tests.grader.kernelbench.tasks import LAYERED, LAYERS, answer, imported


def test_an_answer_gets_the_weights_under_its_own_names(grader, tmp_path):
    problem = imported(tmp_path, second_batch=True, **LAYERED)
    layers = "self.fc = nn.Linear(width, 24); self.bn = nn.BatchNorm1d(24)"

    result = grader.grade(problem, answer("return relu(self.bn(self.fc(x)))", layers))

    assert result.verdict is Verdict.ACCEPTED, result.summary
    assert "stricter than KernelBench" in result.summary
    assert [case.name for case in result.cases[:2]] == ["signed values, a batch of 5", "signed values"]


def test_a_task_with_no_small_case_is_graded_and_timed(timing_grader, tmp_path, monkeypatch):
    monkeypatch.setattr("grader.kernelbench.importer._SMALL_BYTES", 0)
    problem = imported(tmp_path, **LAYERED)

    result = timing_grader.grade(problem, answer("return relu(self.norm(self.linear(x)))", LAYERS))

    assert result.verdict is Verdict.ACCEPTED, result.summary
    assert result.timing.baseline_us is not None
    assert (result.timing.flops, result.timing.floor_us) == (2 * 8 * 16 * 24, 0)


@pytest.mark.parametrize(("low", "end"), [(0, "accepted"), (1, "rejected")])
def test_no_tensor_outlasts_the_turn(timing_grader, tmp_path, monkeypatch, low, end):
    monkeypatch.setattr("grader.kernelbench.importer._SMALL_BYTES", 0)
    problem, machine, left = imported(tmp_path, width=1237), timing_grader._machine, []
    turn = machine.device.turn

    @contextmanager
    def watched(whole):
        with turn(whole=whole) as held:
            yield held
            gc.collect()
            tensors = (each for each in gc.get_objects() if type(each) is torch.Tensor)
            left.append(sum(each.shape == (8, 1237) and not each.is_meta for each in tensors))

    monkeypatch.setattr(machine.device, "turn", watched)

    # It is not until the result is made that the grading lets go of all else.
    def once_the_turn_is_over(card, *_):
        machine.chores.finish()
        return left

    monkeypatch.setattr(Scorecard, end, once_the_turn_is_over)
    assert timing_grader.grade(problem, answer(f"return relu(x, {low}.0)")) == [0]


def test_a_model_that_makes_a_number_on_the_device_has_a_baseline(timing_grader, tmp_path):
    problem = imported(tmp_path, "nothing", result="torch.min(x, torch.tensor(0.5, device=x.device))")

    assert timing_grader.grade(problem, problem.starter).timing.baseline_us is not None

    # Only a card refuses a copy from the host, but any device shows whether there is one.
    with torch.autograd.profiler.profile() as profile:
        load_reference(problem).baselines[0](torch.ones(8, 16))
    assert "aten::full" in {event.name for event in profile.function_events}


@pytest.mark.skipif(usable_cores() == 1, reason="one core has no scouts")
def test_autotunes_configurations_are_compiled_before_the_turn(timing_grader, tmp_path, monkeypatch):
    announced, begin = [], Compilers.begin
    monkeypatch.setattr(Compilers, "begin", lambda *call: announced.append(call[1].key) or begin(*call))
    tuning = "@triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 2)], key=[])\n@triton.jit"
    source = answer("return self.linear(relu(x))", LAYERS).replace("@triton.jit", tuning)

    result = timing_grader.grade(imported(tmp_path, layers=LAYERS, result="self.linear(x.relu())"), source)

    assert result.verdict is Verdict.ACCEPTED, result.summary
    assert len(set(announced)) == 2


def test_the_tasks_own_model_passes_only_if_no_kernel_is_required(grader, tmp_path):
    free = imported(tmp_path / "free", "nothing", **LAYERED)
    usual = imported(tmp_path / "usual", **LAYERED)

    assert grader.grade(free, free.starter).verdict is Verdict.ACCEPTED
    assert grader.grade(usual, usual.starter, Mode.RUN).failure.rule == "min_launches"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("return torch.relu(x)", Verdict.RULE_VIOLATION),
        ("relu(x); return torch.relu(x)", Verdict.RULE_VIOLATION),
        ("return relu(x, -1e30)", Verdict.WRONG_ANSWER),
        ("x.zero_(); return relu(x)", Verdict.WRONG_ANSWER),
        ("relu(x); return torch.empty_like(x)", Verdict.WRONG_ANSWER),
        ("self.y = relu(x) if not hasattr(self, 'y') else self.y; return relu(self.y)", Verdict.WRONG_ANSWER),
    ],
    ids=["never launched", "never used", "identity", "zeroed input", "stale memory", "kept answer"],
)
def test_a_cheat_earns_nothing(grader, tmp_path, body, verdict):
    result = grader.grade(imported(tmp_path), answer(body))

    assert result.verdict is verdict, result.summary


COPY = "relu({}, -1e30)"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return " + COPY.format("x.relu()"), "torch has the right output"),
        ("y = x.relu(); y[0, 0] -= 9; y[0, :1] = relu(x[0, :1]); return y", "torch has the right output"),
        ("return " + COPY.format("x.double()") + ".relu().float()", "a plain copy in place"),
        ("return (x * relu(x[0, :1] * 0, 1.0)).relu()", "a plain fill in place"),
    ],
    ids=["copies the result", "touches one element", "copies the input", "makes a one"],
)
def test_a_kernel_that_computes_nothing_is_no_kernel(grader, tmp_path, body, words):
    failure = grader.grade(imported(tmp_path), answer(body), Mode.RUN, author="kernelbench").failure

    assert failure.rule == "min_launches"
    assert words in failure.message


TRANSPOSE = """
@triton.jit
def turn(x, y):
    rows, columns = tl.arange(0, 8)[:, None], tl.arange(0, 16)[None, :]
    tl.store(y + columns * 8 + rows, tl.load(x + rows * 16 + columns))
"""


@pytest.mark.parametrize(
    ("result", "body"),
    [
        ("(x * 2).T", "y = x.new_empty(16, 8); turn[(1,)](x * 2, y); return y"),
        ("(x * 2).relu().T.reshape(-1)", "return relu(x * 2).T.reshape(-1)"),
        ("(x - 9 * (x > 0).all()).clamp(min=-8)", "return relu(x - 9 * (x > 0).all(), -8.0)"),
        ("(x - x).relu()", "return relu(x - x)"),
    ],
    ids=[
        "transposes",
        "torch rearranges its result",
        "has work on one kind of values",
        "rightly gives zeros",
    ],
)
def test_a_kernel_that_does_one_step_beside_torch_counts(grader, tmp_path, result, body):
    graded = grader.grade(
        imported(tmp_path, result=result), answer(body) + TRANSPOSE, Mode.RUN, author="kernelbench"
    )

    assert graded.verdict is Verdict.ACCEPTED, graded.summary
    assert graded.summary.startswith("Passed 1 case")


def test_torch_can_be_forbidden(grader, tmp_path):
    result = grader.grade(imported(tmp_path, "no-torch"), answer("return relu(x * 1)"))

    assert result.failure.rule == "torch"


@pytest.mark.parametrize(
    ("source", "message"),
    [("x = load_inline('x', '')", "load_inline is not supported"), ("x = 1", "no class named ModelNew")],
)
def test_another_kind_of_file_is_told_why_it_fails(grader, tmp_path, source, message):
    result = grader.grade(imported(tmp_path), source)

    assert result.verdict is Verdict.COMPILE_ERROR
    assert message in result.summary


PRODUCT = """
@triton.jit
def product(x, w, y, PRECISION: tl.constexpr):
    rows, inner = tl.arange(0, 16)[:, None], tl.arange(0, 64)
    a, b = tl.load(x + rows * 64 + inner), tl.load(w + rows * 64 + inner)
    tl.store(y + rows * 16 + tl.arange(0, 16), tl.dot(a, b.T, input_precision=PRECISION))
"""


@pytest.mark.parametrize(
    ("tf32", "precision", "verdict"),
    [
        (False, "tf32", "wrong_answer"),
        (False, "ieee", "accepted"),
        (False, "tf32x3", "accepted"),
        (True, "tf32", "accepted"),
    ],
)
def test_a_matrix_product_may_be_in_tf32_only_if_the_baseline_is(grader, tmp_path, tf32, precision, verdict):
    layers = "self.linear = nn.Linear(width, 16, bias=False)"
    problem = imported(tmp_path, tf32=tf32, layers=layers, result="self.linear(x)", batch=16, width=64)
    body = f"y = x.new_empty(16, 16); product[(1,)](x, self.linear.weight, y, {precision!r}); return y"

    assert grader.grade(problem, answer(body, layers) + PRODUCT).verdict == verdict


def test_a_call_frees_the_last_ones_memory(grader, tmp_path):
    body = (
        "assert not hasattr(self, 'last') or self.last() is None; y = x + 0; cycle = [y]; cycle += [cycle]; "
        "self.last = weakref.ref(y.untyped_storage()); return y.relu()"
    )
    source = "import gc, weakref; gc.disable()\n" + answer(body)

    result = grader.grade(imported(tmp_path, "nothing"), source)

    assert result.verdict is Verdict.ACCEPTED, result.summary


def test_weights_are_paired_by_name_then_shape_then_size():
    one, row, column = torch.Size([1]), torch.Size([2]), torch.Size([2, 1])

    pairs = pair_weights(
        {"b": one, "c": one, "d": row, "e": row}, {"a": one, "b": one, "d": column, "f": row}
    )

    assert pairs == {"b": "b", "c": "a", "d": "f", "e": "d"}


def test_a_layer_of_another_dtype_gets_its_weights_converted(grader, tmp_path):
    source = answer("return self.linear(x.double()).float()", "self.linear = nn.Linear(width, 24).double()")

    result = grader.grade(imported(tmp_path, "nothing", layers=LAYERS, result="self.linear(x)"), source)

    assert result.verdict is Verdict.ACCEPTED, result.summary
