"""All the checks of a problem, for `problem verify` and for an upload alike."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from app.cli.terminal import say
from app.resources import open_grader
from app.settings import Settings
from grader.problems import Problem
from grader.source import SourceError
from store.upload_tables import UploadFinding

if TYPE_CHECKING:
    from grader.verify import Finding

SEEDS = 3

_MAX_DETAIL = 2000
_MARKS = {"ok": ("ok  ", ""), "warning": ("warn", "yellow"), "fault": ("FAIL", "red")}


def findings_on(
    settings: Settings, problems: Sequence[Problem], jobs: int = 1, seeds: int = SEEDS, mutate: bool = False
) -> Iterator[tuple[Problem, UploadFinding]]:
    """Raises `GraderError` if the grader fails its self-test, at the start or after faults."""
    from grader import verify as checks  # Loads torch.

    has_faults = False
    with open_grader(settings, [problem.folder for problem in problems]) as grader:
        for problem in problems:
            findings = itertools.chain(
                _check_maths(problem),
                checks.verify(grader, problem, jobs, seeds),
                checks.mutate(grader, problem, jobs) if mutate else (),
            )
            for finding in findings:
                has_faults |= not finding.ok
                yield problem, _reported(finding)

        if has_faults:
            grader.self_test()


def say_finding(slug: str, finding: UploadFinding) -> None:
    mark, style = _MARKS[finding.level]
    say(f"{mark}  {': '.join(filter(None, [slug, finding.place, finding.detail]))}", style)


def _reported(finding: "Finding") -> UploadFinding:
    return UploadFinding(
        level="fault" if not finding.ok else "warning" if finding.warning else "ok",
        place=finding.place.encode(errors="replace").decode(),
        detail=finding.detail[:_MAX_DETAIL].encode(errors="replace").decode(),
    )


def _check_maths(problem: Problem) -> list["Finding"]:
    from app.web.markdown import broken_formulas
    from grader.verify import Finding

    faults = [
        Finding("statement.md", False, fault, line) for line, fault in broken_formulas(problem.statement)
    ]
    for text in (*problem.spec.hints, *(example.note for example in problem.spec.examples)):
        faults += [Finding("problem.toml", False, fault) for _, fault in broken_formulas(text)]

    try:
        editorial = problem.editorial()
        faults += [Finding("editorial.md", False, fault, line) for line, fault in broken_formulas(editorial)]
    except (OSError, SourceError) as error:
        faults.append(Finding("editorial.md", False, str(error)))

    return faults or [Finding("statement.md", True, "the statement, the hints and the notes render")]
