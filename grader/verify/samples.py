"""Checks of the starter and the sample solutions, each graded as a submission."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from grader.judge import Grader
from grader.judge.cases.reference import load_reference
from grader.languages import Language
from grader.problems import Problem
from grader.problems.samples import MISTAKES_FILE, EditFault, Sample, edits_in
from grader.results import Result, Verdict
from grader.verify.finding import Finding

_SAFE_SHARE = 0.5


def check_solutions(grader: Grader, problem: Problem, jobs: int, seeds: int) -> Iterator[Finding]:
    yield from _check_folders(problem)

    author = f"author of {problem.folder}"
    languages = [language for language in problem.languages if grader.can_run(language)]
    for language in problem.languages:
        if language not in languages:
            reason = grader.language_check(language).detail
            detail = f"not graded, nor are the {language.label} solutions: {reason}"
            yield Finding(f"starter{language.suffix}", True, detail, warning=True)

    def check(sample: Sample, problem: Problem = problem) -> Finding:
        name = str(sample.path.relative_to(problem.folder))
        results = []
        for _ in range(seeds if sample.verdict is Verdict.ACCEPTED else 1):
            result = grader.grade(
                problem, sample.source, language=sample.language, author=author, lessons=False
            )
            results.append(result)
            if problem.spec.kernelbench and result.failure and result.failure.unsupported:
                return Finding(name, True, f"not graded: {result.summary}", warning=True)
            if result.verdict is not sample.verdict:
                return _finding(name, False, result)
            if result.timing and result.timing.baseline_us is None and load_reference(problem).baselines:
                return Finding("reference.py", False, "the baseline failed on the GPU; the log says why")
            if result.timing and not (result.timing.ranked or result.timing.clock_exposed):
                return Finding(
                    "reference.py", False, f"{name} is faster than the bytes and flops in work() allow"
                )
        return (
            _tolerance_used(name, results)
            if sample.verdict is Verdict.ACCEPTED
            else _finding(name, True, result)
        )

    def check_starter(language: Language) -> Finding:
        if problem.spec.kernelbench and not problem.model_path(language).is_file():
            return check(*_own_model(problem))

        result = grader.grade(problem, problem.starters[language], language=language, lessons=False)
        ok = result.verdict not in (Verdict.ACCEPTED, Verdict.INTERNAL_ERROR)
        finding = _finding(f"starter{language.suffix}", ok, result)
        return replace(finding, warning=ok and result.score > 0)

    with ThreadPoolExecutor(jobs) as pool:
        starters = pool.map(check_starter, languages)
        samples = pool.map(check, (sample for sample in problem.samples() if sample.language in languages))
        yield from starters
        yield from samples

    yield from _check_groups(grader, problem, languages, author)


def _own_model(problem: Problem) -> tuple[Sample, Problem]:
    """A KernelBench task's starter is its `Model`, which is right wherever torch may do all the work."""
    rules = problem.spec.rules.model_copy(update={"operators": "all", "min_launches": 0})
    sample = Sample(problem.folder / "starter.py", Verdict.ACCEPTED, Language.TRITON)
    return sample, replace(problem, spec=problem.spec.model_copy(update={"rules": rules}))


def _check_groups(
    grader: Grader, problem: Problem, languages: list[Language], author: str
) -> Iterator[Finding]:
    """A rule that needs a large case, such as `min_launches`, may leave a group of tiny ones unearnable."""
    models = {problem.model_path(language) for language in languages}
    for sample in (sample for sample in problem.samples() if sample.path in models):
        for group in problem.spec.groups:
            result = grader.grade(
                problem, sample.source, language=sample.language, author=author, lessons=False, group=group
            )
            ok = result.verdict is Verdict.ACCEPTED
            detail = f"earns the group {group!r}" if ok else f"fails the group {group!r}: {result.summary}"
            yield Finding(str(sample.path.relative_to(problem.folder)), ok, detail)


def _check_folders(problem: Problem) -> Iterator[Finding]:
    for path in map(problem.model_path, problem.languages):
        if not (path.is_file() or problem.spec.kernelbench):
            yield Finding(str(path.relative_to(problem.folder)), False, "the model solution is missing")

    for edit in edits_in(problem.folder, problem.languages):
        if isinstance(edit, EditFault):
            yield Finding(MISTAKES_FILE, False, edit.message, edit.line)

    for language in Language:
        for path in sorted((problem.folder / "solutions").rglob(f"*{language.suffix}")):
            name = str(path.relative_to(problem.folder))
            if path.parent.name not in list(Verdict):
                yield Finding(name, False, f"is never graded: its folder must be one of {', '.join(Verdict)}")
            elif language not in problem.languages:
                yield Finding(name, False, f"is never graded: the problem has no starter{language.suffix}")


def _finding(name: str, ok: bool, result: Result) -> Finding:
    line = result.failure.line if result.failure and not ok else None
    earned = ", ".join(repr(group.name) for group in result.groups if group.verdict is Verdict.ACCEPTED)
    credit = f" It earns {earned}." if earned else ""
    return Finding(name, ok, f"{result.verdict}: {result.summary}{credit}", line)


def _tolerance_used(name: str, results: list[Result]) -> Finding:
    share, case = max((case.tolerance_used or 0, case.name) for result in results for case in result.cases)
    detail = f"accepted: {results[0].summary} Uses {share:.0%} of the tolerance"
    detail += f" over {len(results)} seeds." if len(results) > 1 else "."

    if share > _SAFE_SHARE:
        detail += f" That is on {case!r}. Another correct solution could fail there."
    return Finding(name, True, detail, warning=share > _SAFE_SHARE)
