"""Check that a problem folder says and does what its author meant. docs/authoring.md lists the checks."""

import dataclasses
from collections.abc import Iterator

from grader.errors import Cancelled
from grader.judge import Grader
from grader.judge.cases.reference import load_reference
from grader.problems import Problem, ProblemError
from grader.verify.examples import check_examples
from grader.verify.finding import Finding, raised
from grader.verify.hooks import check_hooks, line_of_hook
from grader.verify.mutation import mutate
from grader.verify.reference import check_cases
from grader.verify.samples import check_solutions

__all__ = ["Finding", "mutate", "verify"]


def verify(grader: Grader, problem: Problem, jobs: int = 1, seeds: int = 3) -> Iterator[Finding]:
    """Yield the outcome of every check. Each correct solution is graded with `seeds` seeds."""
    yield from check_hooks(problem)
    try:
        reference = load_reference(problem)
    except ProblemError as error:
        for fault in (fault.removeprefix("reference.py: ") for fault in error.faults):
            finding = raised(problem, error.__cause__, fault)
            yield dataclasses.replace(finding, line=finding.line or line_of_hook(problem, fault))
        return

    for findings in (
        check_examples(problem, reference),
        check_cases(problem, reference),
        check_solutions(grader, problem, jobs, seeds),
    ):
        # Whatever a problem's Python does, the other checks and the other problems get their turn.
        try:
            yield from findings
        except Cancelled:
            raise
        except (Exception, SystemExit) as error:
            yield raised(problem, error, f"a check could not finish: {type(error).__name__}: {error}")
