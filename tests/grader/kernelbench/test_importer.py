"""What an imported task becomes: its values, its reference, its tolerance and its limits."""

import pytest
import torch
from typer.testing import CliRunner

from app.cli.problems import commands
from grader.authoring import Draw, Work
from grader.judge.cases.arguments import bind
from grader.judge.cases.reference import load_reference
from grader.judge.checks.answer import Answer
from grader.kernelbench.importer import Options, import_task
from grader.kernelbench.survey import TaskError
from grader.problems import Catalog
from grader.results import Verdict
from grader.verify import verify
from tests.grader.kernelbench.tasks import LAYERED, imported, write_task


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


def test_verify_grades_the_tasks_own_model_whatever_is_required(grader, tmp_path):
    findings = list(verify(grader, imported(tmp_path, "no-torch", **LAYERED), seeds=1))

    assert all(finding.ok for finding in findings)
    assert findings[-1].detail.startswith("accepted")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("get_inputs", "inputs", "does not define get_inputs"), ("self, x", "self, result", "named result")],
)
def test_a_task_that_is_not_in_the_format_is_told_why(tmp_path, old, new, words):
    path = write_task(tmp_path)
    path.write_text(path.read_text().replace(old, new))

    with pytest.raises(TaskError, match=words):
        import_task(path, tmp_path, Options())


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
