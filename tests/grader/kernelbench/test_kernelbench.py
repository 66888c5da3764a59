"""Small tasks in KernelBench's format, imported and answered."""

import pytest
import torch
from typer.testing import CliRunner

from app.cli.problems import commands
from grader.authoring import Draw, Work
from grader.judge.cases.arguments import bind
from grader.judge.cases.reference import load_reference
from grader.judge.checks.answer import Answer
from grader.judge.compiling.compilers import Compilers
from grader.kernelbench.importer import Options, import_task
from grader.kernelbench.survey import TaskError
from grader.kernelbench.weights import pair_weights
from grader.problems import Catalog
from grader.results import Mode, Verdict
from grader.sandbox.cgroup import usable_cores
from grader.verify import verify

TASK = """import torch
import torch.nn as nn

class Model(nn.Module):
    def __init__(self, width):
        super(Model, self).__init__()
        {layers}

    def forward(self, x):
        return {result}

batch_size = {batch}
width = {width}

def get_inputs():
    return [torch.rand(batch_size, width)]

def get_init_inputs():
    return [width]"""

LAYERS = "self.linear = nn.Linear(width, 24); self.norm = nn.BatchNorm1d(24)"
LAYERED = {"layers": LAYERS, "result": "torch.relu(self.norm(self.linear(x)))"}

ANSWER = """import torch
import torch.nn as nn
import triton
import triton.language as tl
from torch.utils.cpp_extension import load_inline

@triton.jit
def clip(x, y, n, LOW: tl.constexpr):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + at, tl.maximum(tl.load(x + at, at < n), LOW), at < n)

def relu(x, low=0.0):
    assert x.is_cuda
    y = torch.empty_like(x)
    clip[(triton.cdiv(x.numel(), 256),)](x, y, x.numel(), low)
    return y

class ModelNew(nn.Module):
    def __init__(self, width):
        super().__init__()
        {layers}

    def forward(self, x):
        {body}
"""


def write_task(root, name="1_ReLU", layers="pass", result="torch.relu(x)", batch=8, width=16):
    path = root / f"KernelBench/level1/{name}.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(TASK.format(layers=layers, result=result, batch=batch, width=width))
    (root / "LICENSE").write_text("The licence.\n")
    return path


def imported(root, require="kernel", second_batch=False, tf32=False, **task):
    return import_task(write_task(root, **task), root, Options(require, second_batch, tf32))


def answer(body, layers="pass"):
    return ANSWER.format(body=body, layers=layers)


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


def test_a_huge_task_is_imported_without_its_memory_and_is_never_accepted_unseen(grader, tmp_path):
    problem = imported(tmp_path, batch=1 << 20, width=1 << 20)

    assert problem.spec.needs.gpu_memory_mb > 8 << 20
    assert problem.spec.limits.gpu_memory_mb > 8 << 20
    assert grader.grade(problem, problem.starter).verdict is Verdict.INTERNAL_ERROR
    assert [(finding.ok, finding.warning) for finding in verify(grader, problem)] == [(True, True)] * 2


def test_values_are_signed_and_weights_follow_the_secret_seed(tmp_path):
    reference = load_reference(imported(tmp_path, **LAYERED))
    first, again, other = (
        reference.cases[0].inputs(Draw(0, seed, torch.device("cpu"))) for seed in (1, 1, 2)
    )

    assert list(first) == [
        "x",
        "self_linear_weight",
        "self_linear_bias",
        "self_norm_weight",
        "self_norm_bias",
    ]
    assert first["x"].min() < 0
    assert all(first[name].equal(again[name]) and not first[name].equal(other[name]) for name in first)
    assert reference.baselines[0](*first.values()).dtype is torch.float32
    assert reference.work(*first.values()) == Work(
        2 * 8 * 16 * 24, 4 * (8 * 16 + 16 * 24 + 3 * 24), 4 * 8 * 24, is_reducible=True
    )


def test_the_reference_computes_in_float64(tmp_path):
    x = torch.tensor([[0.5]])

    assert load_reference(imported(tmp_path, result="x + 1e9 - 1e9")).compute(x)["result"] == x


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


@pytest.mark.parametrize(
    ("result", "tf32", "allowed"),
    [("x @ x.T", False, False), ("x @ x.T", True, True), ("torch.conv1d(x, x[None])", False, True)],
)
def test_the_baseline_uses_the_arithmetic_that_answers_may(tmp_path, result, tf32, allowed):
    problem = imported(tmp_path, tf32=tf32, result=f"{result} * torch.backends.cuda.matmul.allow_tf32")

    assert bool(load_reference(problem).baselines[0](torch.ones(8, 16)).any()) is allowed
    assert ("admits TF32" in problem.statement) is allowed


def test_a_model_that_magnifies_its_own_rounding_passes_and_zeros_do_not(tmp_path):
    problem = imported(tmp_path, result="(x @ x.T + 30_000) - 30_000")
    reference = load_reference(problem)
    arguments = bind(problem.spec, reference.cases[0].inputs(Draw(0, 1, torch.device("cpu"))))
    right, own = (
        Answer(problem.spec, reference, arguments),
        reference.baselines[0](*arguments.inputs.values()),
    )

    assert right.admits(right.outcome_of({"result": own}))
    assert not right.admits(right.outcome_of({"result": torch.zeros(8, 8)}))


def test_an_output_that_is_mostly_zeros_admits_tf32_and_not_zeros(tmp_path):
    layers, result = "self.linear = nn.Linear(width, 256)", "(self.linear(x) - 2).relu()"
    problem = imported(tmp_path, tf32=True, layers=layers, result=result, batch=1024, width=64)
    reference = load_reference(problem)
    arguments = bind(problem.spec, reference.cases[0].inputs(Draw(0, 1, torch.device("cpu"))))
    right = Answer(problem.spec, reference, arguments)
    x, weight, bias = arguments.inputs.values()

    def admits(product):
        return right.admits(right.outcome_of({"result": (product + bias - 2).relu()}))

    assert admits(x.half().float() @ weight.half().float().T * (1 - 2**-11))
    assert not admits(x @ weight.T * 1.01)
    assert not admits(torch.zeros(1024, 256))


def test_memory_follows_what_each_process_holds(tmp_path):
    spec = imported(tmp_path, result="x / (1 + x.abs())", batch=1 << 14, width=1 << 14).spec

    # In GB: the arena 2, the replayer 2 + 3, the judge 4 and its reference 3 + 2 * 2, and 3 for any task.
    assert spec.needs.gpu_memory_mb == 21 << 10
    assert spec.limits.gpu_memory_mb == (2 * (3 + 2 * 2) + 3) << 10


def test_a_call_frees_the_last_ones_memory(grader, tmp_path):
    body = (
        "assert not hasattr(self, 'last') or self.last() is None; y = x + 0; cycle = [y]; cycle += [cycle]; "
        "self.last = weakref.ref(y.untyped_storage()); return y.relu()"
    )
    source = "import gc, weakref; gc.disable()\n" + answer(body)

    result = grader.grade(imported(tmp_path, "nothing"), source)

    assert result.verdict is Verdict.ACCEPTED, result.summary


def test_verify_grades_the_tasks_own_model_whatever_is_required(grader, tmp_path):
    findings = list(verify(grader, imported(tmp_path, "no-torch", **LAYERED), seeds=1))

    assert all(finding.ok for finding in findings)
    assert findings[-1].detail.startswith("accepted")


def test_weights_are_paired_by_name_then_shape_then_size():
    one, row, column = torch.Size([1]), torch.Size([2]), torch.Size([2, 1])

    pairs = pair_weights(
        {"b": one, "c": one, "d": row, "e": row}, {"a": one, "b": one, "d": column, "f": row}
    )

    assert pairs == {"b": "b", "c": "a", "d": "f", "e": "d"}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("get_inputs", "inputs", "does not define get_inputs"), ("self, x", "self, result", "named result")],
)
def test_a_task_that_is_not_in_the_format_is_told_why(tmp_path, old, new, words):
    path = write_task(tmp_path)
    path.write_text(path.read_text().replace(old, new))

    with pytest.raises(TaskError, match=words):
        import_task(path, tmp_path, Options())


def test_a_layer_of_another_dtype_gets_its_weights_converted(grader, tmp_path):
    source = answer("return self.linear(x.double()).float()", "self.linear = nn.Linear(width, 24).double()")

    result = grader.grade(imported(tmp_path, "nothing", layers=LAYERS, result="self.linear(x)"), source)

    assert result.verdict is Verdict.ACCEPTED, result.summary


def test_an_existing_folder_is_kept(tmp_path):
    statement = imported(tmp_path).folder / "statement.md"
    statement.write_text("Mine.")

    with pytest.raises(TaskError, match="exists already"):
        imported(tmp_path)
    assert statement.read_text() == "Mine."


def test_the_command_reports_what_it_leaves_out_and_what_needs_no_work(tmp_path):
    write_task(tmp_path)
    write_task(tmp_path, "2_Dropout", "self.drop = nn.Dropout(0.5)", "self.drop(x)")
    write_task(tmp_path, "3_Nothing", result="x - x")
    write_task(tmp_path, "4_Same", result="x.clamp(-99, 99)")
    write_task(tmp_path, "5_Broken", result="(")
    into = tmp_path / "problems"

    run = CliRunner().invoke(
        commands, ["import", "kernelbench", str(tmp_path), "--in", str(into), "--screen"]
    )

    assert run.exit_code == 0
    assert "2_Dropout.py: its forward draws random numbers" in run.output
    assert "5_Broken.py: SyntaxError" in run.output
    assert "kernelbench-1-3-nothing is passed by zeros." in run.output
    assert "kernelbench-1-4-same is passed by a copy of x." in run.output
    assert "kernelbench-1-1-relu" not in run.output
    assert "Imported 3 of 5" in run.output
    assert len(list(into.iterdir())) == 3
    assert (Catalog([into]).get("kernelbench-1-1-relu").folder / "LICENSE").read_text() == "The licence.\n"


def test_the_command_refuses_a_folder_that_is_no_checkout(tmp_path):
    run = CliRunner().invoke(commands, ["import", "kernelbench", str(tmp_path), "--in", str(tmp_path)])

    assert run.exit_code == 2
    assert "LICENSE" in run.output
