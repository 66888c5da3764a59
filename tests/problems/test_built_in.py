"""What holds for every built-in problem."""

import itertools

import pytest
import torch

from grader.authoring import Draw
from grader.judge.analyses.baseline import call_baseline
from grader.judge.cases import reference as references
from grader.judge.cases.arguments import bind
from grader.judge.cases.staging import Outcome
from grader.judge.checks.answer import Answer
from grader.judge.compiling.scouts import MAX_SCOUTS
from grader.languages import Language
from grader.problems import Catalog
from grader.problems.signatures import signature
from grader.results import Verdict
from grader.verify import mutate, verify

CORE = ("sdpa-three-stage", "gla-scan", "conv1d-update", "mxfp-quantize")
CPU = torch.device("cpu")
CATALOG = Catalog()
every_problem = pytest.mark.parametrize("problem", CATALOG.problems(), ids=lambda problem: problem.slug)
every_cuda_file = pytest.mark.parametrize(
    ("problem", "path"),
    [
        pytest.param(problem, path, id=f"{problem.slug}/{path.name}")
        for problem in CATALOG.problems()
        for path in sorted(problem.folder.rglob("*.cu"))
    ],
)


def test_no_folder_is_broken():
    assert CATALOG.broken == []


# These come first, since a long test at the end of the run would leave the other cores idle.
@pytest.mark.sweep
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("slug", CORE)
def test_every_surviving_mutant_is_explained(grader, slug, monkeypatch):
    if grader.device.kind == "gpu":
        pytest.skip("the list of equivalent mutants is made for the cases that the virtual GPU runs")

    # Most mutants fail early, so a scout would take the other tests' core for kernels that are never run.
    monkeypatch.setattr("grader.judge.compiling.scouts.MAX_SCOUTS", 0)

    findings = list(mutate(grader, CATALOG.get(slug)))

    assert [finding for finding in findings if finding.warning or not finding.ok] == []
    assert "mutants" in findings[-1].detail


@pytest.mark.sweep
@every_problem
def test_verify_finds_no_fault(grader, problem, monkeypatch):
    right = {sample.source for sample in problem.samples() if sample.verdict is Verdict.ACCEPTED}

    def grade(problem, source, *, grade=grader.grade, **options):
        # The others fail early, so a scout would take the other tests' core for kernels that are never run.
        monkeypatch.setattr("grader.judge.compiling.scouts.MAX_SCOUTS", MAX_SCOUTS if source in right else 0)

        # On fresh inputs, one of these hundreds of samples could be lucky, or come near its tolerance.
        return grade(problem, source, seed="built in", **options)

    monkeypatch.setattr(grader, "grade", grade)
    findings = list(verify(grader, problem, seeds=1))
    graded = {str(sample.path.relative_to(problem.folder)) for sample in problem.samples()}

    assert [f"{each.subject}: {each.detail}" for each in findings if each.warning or not each.ok] == []
    assert graded <= {finding.subject for finding in findings}


@every_problem
def test_has_right_and_wrong_samples_in_each_language(problem):
    for language in problem.languages:
        verdicts = {sample.verdict for sample in problem.samples() if sample.language is language}

        assert verdicts >= {Verdict.ACCEPTED, Verdict.WRONG_ANSWER}, language


@every_cuda_file
def test_cuda_file_declares_the_problems_signature(problem, path):
    assert "".join(signature(problem.spec, Language.CUDA).split()) in "".join(path.read_text().split())


@every_problem
def test_related_problems_exist(problem):
    others = {other.slug for other in CATALOG.problems()} - {problem.slug}

    assert set(problem.spec.related) <= others


@every_problem
def test_hidden_cases_keep_to_the_constraints_on_custom_inputs(problem, load_reference, draw):
    module = load_reference(problem.slug)
    if not hasattr(module, "check"):
        pytest.skip("the problem has no check")

    for case in (case for case in module.CASES if not case.gpu_memory_mb):
        inputs = case.inputs(draw)

        assert set(inputs) == {argument.name for argument in problem.spec.inputs}, case.name
        module.check(*(inputs[argument.name] for argument in problem.spec.inputs))


@every_problem
def test_a_replay_gets_new_values_in_the_same_layout(problem, load_reference):
    for case in (case for case in load_reference(problem.slug).CASES if not case.gpu_memory_mb):
        first, second = (case.inputs(Draw(1, value_seed, CPU)) for value_seed in (2, 3))

        for argument in problem.spec.inputs:
            before, after = first[argument.name], second[argument.name]
            if argument.role == "scalar":
                assert before == after, (case.name, argument.name)
            else:
                assert (before.shape, before.dtype) == (after.shape, after.dtype), (case.name, argument.name)
                assert torch.equal(before, after) == argument.index, (case.name, argument.name)


@every_problem
def test_baseline_agrees_with_reference(problem, draw):
    spec, reference = problem.spec, references.load_reference(problem)
    small = [case for case in reference.cases if case.cpu]

    assert reference.baselines
    for case, baseline in itertools.product(small, reference.baselines):
        arguments = bind(spec, case.inputs(draw))
        values = dict(zip(arguments.inputs, arguments.copies(), strict=True))
        for name, slot in arguments.slots.items():
            values.setdefault(name, torch.full(slot.shape, 99).to(getattr(torch, slot.dtype)))
        values |= call_baseline(spec, baseline, values)

        outputs = {output.name: values[output.name] for output in spec.outputs}
        assert Answer(spec, reference, arguments).check(Outcome(outputs, damage=None)) <= 1, case.name
