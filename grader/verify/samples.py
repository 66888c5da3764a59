"""Checks of the starter and the sample solutions, each graded as a submission."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from grader.judge import Grader
from grader.judge.reference import load_reference
from grader.problems import Problem
from grader.problems.folder import Sample
from grader.results import Result, Verdict
from grader.verify.finding import Finding

_SAFE_SHARE = 0.5


def check_solutions(grader: Grader, problem: Problem, jobs: int, seeds: int) -> Iterator[Finding]:
    samples = problem.samples()
    yield from _check_folders(problem)

    def check(sample: Sample) -> Finding:
        name = str(sample.path.relative_to(problem.folder))
        results = []
        for _ in range(seeds if sample.verdict is Verdict.ACCEPTED else 1):
            results.append(result := grader.grade(problem, sample.source))
            if result.verdict is not sample.verdict:
                return _finding(name, False, result)
            if result.timing and result.timing.baseline_us is None and load_reference(problem).baseline:
                return Finding("reference.py", False, "the baseline failed on the GPU; the log says why")
            if result.timing and not result.timing.ranked:
                return Finding("reference.py", False, f"{name} is faster than the bytes in work() allow")
        return (
            _tolerance_used(name, results)
            if sample.verdict is Verdict.ACCEPTED
            else _finding(name, True, result)
        )

    with ThreadPoolExecutor(jobs) as pool:
        starter = pool.submit(grader.grade, problem, problem.starter)
        findings = pool.map(check, samples)

        verdict = starter.result().verdict
        yield _finding(
            "starter.py", verdict not in (Verdict.ACCEPTED, Verdict.INTERNAL_ERROR), starter.result()
        )
        yield from findings


def _check_folders(problem: Problem) -> Iterator[Finding]:
    if not problem.model_path.is_file():
        yield Finding("solutions/accepted/model.py", False, "the model solution is missing")

    for path in sorted((problem.folder / "solutions").rglob("*.py")):
        if path.parent.name not in list(Verdict):
            detail = f"is never graded: its folder must be one of {', '.join(Verdict)}"
            yield Finding(str(path.relative_to(problem.folder)), False, detail)


def _finding(name: str, ok: bool, result: Result) -> Finding:
    line = result.failure.line if result.failure and not ok else None
    return Finding(name, ok, f"{result.verdict}: {result.summary}", line)


def _tolerance_used(name: str, results: list[Result]) -> Finding:
    share, case = max((case.tolerance_used or 0, case.name) for result in results for case in result.cases)
    detail = f"accepted: {results[0].summary} Uses {share:.0%} of the tolerance"
    detail += f" over {len(results)} seeds." if len(results) > 1 else "."

    if share > _SAFE_SHARE:
        detail += f" That is on {case!r}. Another correct solution could fail there."
    return Finding(name, True, detail, warning=share > _SAFE_SHARE)
