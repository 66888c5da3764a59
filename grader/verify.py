"""Check that a problem folder says and does what its author meant."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch

from grader.errors import GraderError
from grader.judge import Grader
from grader.judge.answer import Answer
from grader.judge.reference import load_reference
from grader.judge.trials import example_trials
from grader.problems import Problem, ProblemError
from grader.problems.folder import Sample
from grader.results import Result, Verdict

# Examples are written with about five digits.
_EXAMPLE_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    detail: str


def verify(grader: Grader, problem: Problem, jobs: int = 1) -> Iterator[Finding]:
    """Yield one finding for each example, for the starter, and for each sample solution."""
    try:
        yield from _examples(problem)
    except ProblemError as error:
        yield from (Finding("reference.py", False, fault) for fault in error.faults)
        return

    samples = problem.samples()
    if not any(sample.verdict is Verdict.ACCEPTED for sample in samples):
        yield Finding("solutions/accepted", False, "holds no solution")

    starter = grader.grade(problem, problem.starter)
    yield Finding(
        "starter.py", starter.verdict not in (Verdict.ACCEPTED, Verdict.INTERNAL_ERROR), _describe(starter)
    )

    def check(sample: Sample) -> Finding:
        result = grader.grade(problem, sample.source)
        return Finding(
            str(sample.path.relative_to(problem.folder)), result.verdict is sample.verdict, _describe(result)
        )

    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(check, samples)


def _examples(problem: Problem) -> Iterator[Finding]:
    spec, reference = problem.spec, load_reference(problem)
    for trial, example in zip(example_trials(spec, torch.device("cpu")), spec.examples, strict=True):
        try:
            expected = Answer(spec, reference, trial.first).expected
            for output in spec.outputs:
                right = expected[output.name].double()
                stated = torch.tensor(example.outputs.get(output.name, []), dtype=torch.float64)
                if stated.shape != right.shape or not stated.allclose(
                    right, _EXAMPLE_TOLERANCE, _EXAMPLE_TOLERANCE
                ):
                    raise ValueError(f"the reference gives {output.name} = {right.tolist()}")
        except (GraderError, RuntimeError, TypeError, ValueError) as error:
            yield Finding(trial.name, False, str(error))
        else:
            yield Finding(trial.name, True, "agrees with the reference")


def _describe(result: Result) -> str:
    detail = f"{result.verdict}: {result.summary}"
    if result.verdict is Verdict.ACCEPTED:
        used = max(case.tolerance_used or 0 for case in result.cases)
        detail += f" Uses {used:.0%} of the tolerance."
    return detail
