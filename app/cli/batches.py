"""`grade` and `submit` on many sources: the options, the progress and the table."""

import sys
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from app.cli.batch_files import is_batch
from app.cli.batch_log import BatchLog
from app.cli.batch_plan import read_plan
from app.cli.terminal import ExitCode, UsageError, say, say_table
from app.web.schemas import ProblemSummary
from grader.batches import Entry, Options, Outcome
from grader.problems import UnknownProblemError

FACTORS = (0.5, 1, 1.5, 2, 5)
_PANEL = "For a folder or JSON Lines"
_INTERRUPTED = 130
_UNGRADED = {
    "unsupported": "not graded: the device cannot run it",
    "platform": "not graded: the platform failed",
    "cancelled": "not graded: cancelled",
}

Sources = Annotated[
    Path | None,
    typer.Argument(
        help="A file that defines solve: Triton in .py, CUDA C++ in .cu. Or a folder of them, or a .jsonl "
        "file. These need no problem before them if they name their own."
    ),
]
Output = Annotated[
    Path | None,
    typer.Option(rich_help_panel=_PANEL, help="The results, by default NAME.results.jsonl. It is resumed."),
]
EveryCase = Annotated[
    bool, typer.Option("--every-case", rich_help_panel=_PANEL, help="Give the share of the cases passed.")
]
NoTiming = Annotated[bool, typer.Option("--no-timing", rich_help_panel=_PANEL, help="Time nothing.")]
Feedback = Annotated[
    bool, typer.Option("--feedback", rich_help_panel=_PANEL, help="Add lessons, counters and pictures.")
]
TimeLimit = Annotated[
    int | None, typer.Option(min=1, max=86_400, rich_help_panel=_PANEL, help="A shorter limit, in seconds.")
]

Grade = Callable[[BatchLog], Generator[tuple[int, Outcome]]]
"""Yields the index and the outcome of each entry that the log lacks, which has it before the next."""


def named(first: str, second: Path | None) -> tuple[str | None, Path]:
    """The problem and the sources, from a command's two arguments."""
    if second is not None:
        return first, second
    if not is_batch(Path(first)):
        raise UsageError("Name a problem and a file, or a folder, or a .jsonl file.")
    return None, Path(first)


def chosen_options(every_case: bool, no_timing: bool, feedback: bool, time_limit: int | None) -> Options:
    return Options(every_case=every_case, timing=not no_timing, feedback=feedback, time_limit=time_limit)


def refuse_unless_fitting(
    path: Path, for_one: Sequence[object], output: Path | None, options: Options
) -> None:
    if is_batch(path) and any(for_one):
        raise UsageError("--json, --run, --inputs, --profile and --report are for a single file.")
    if not is_batch(path) and (output or options != Options()):
        raise UsageError(
            "--output, --every-case, --no-timing, --feedback and --time-limit are for a folder or JSON Lines."
        )


def problems_of(entries: Sequence[Entry], get: Callable[[str], ProblemSummary]) -> dict[str, ProblemSummary]:
    """Refuses an entry that could not be graded, before any is."""
    problems = {}
    for entry in entries:
        try:
            if entry.problem not in problems:
                problems[entry.problem] = get(entry.problem)
        except UnknownProblemError as error:
            raise UsageError(f"{entry.tag}: {error}") from None

        if entry.language and entry.language not in problems[entry.problem].languages:
            raise UsageError(f"{entry.tag}: {entry.problem} does not take {entry.language.label}.")
    return problems


def results_file(path: Path, output: Path | None) -> Path:
    whole = path.resolve()
    return output or Path(f"{whole.name if whole.is_dir() else whole.stem}.results.jsonl")


def run_batch(
    file: Path,
    entries: Sequence[Entry],
    problems: Mapping[str, ProblemSummary],
    options: Options,
    setting: object,
    grade: Grade,
) -> NoReturn:
    """`file` takes the results, and `setting` is what else they depend on."""
    # A problem that has been withdrawn since the command was stopped keeps the version that it had.
    versions = read_plan(file).versions | {slug: problem.version for slug, problem in problems.items()}
    with closing(BatchLog(file, entries, versions, [options.model_dump(), setting])) as log:
        if log.outcomes:
            say(f"{len(log.outcomes):,} of {len(entries):,} are in {file} already.", stderr=True)
        try:
            if log.missing() or log.plan.sent:
                _grade_missing(log, len(entries), grade)
        except KeyboardInterrupt:
            say(
                f"Stopped after {len(log.outcomes):,} of {len(entries):,}. The same command goes on.",
                stderr=True,
            )
            raise typer.Exit(_INTERRUPTED) from None
        if count := log.end():
            say(f"Moved {count:,} earlier results to {log.replaced}.", stderr=True)

    outcomes = list(log.outcomes.values())
    say_table(["", "count", "share"], _table(outcomes, options))
    if any("kernelbench" in problem.tags for problem in problems.values()):
        say("KernelBench's tasks are stricter here than its own, so scores cannot be compared.")
    say(f"The results are in {file}.", stderr=True)

    if any(outcome.ungraded == "platform" for outcome in outcomes):
        raise typer.Exit(ExitCode.PLATFORM_FAILURE)
    raise typer.Exit(ExitCode.SUCCESS if all(each.correct for each in outcomes) else ExitCode.NOT_ACCEPTED)


def _grade_missing(log: BatchLog, total: int, grade: Grade) -> None:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    is_watched = sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not is_watched) as progress:
        task = progress.add_task("Grading", total=total, completed=len(log.outcomes))
        with closing(grade(log)) as outcomes:
            for index, outcome in outcomes:
                log.add(index, outcome)
                progress.update(task, completed=len(log.outcomes))
                if not is_watched and len(log.outcomes) % max(1, total // 20) == 0:
                    say(f"Graded {len(log.outcomes):,} of {total:,}.", stderr=True)


def _table(outcomes: Sequence[Outcome], options: Options) -> list[list[str]]:
    """Each share is of all the sources."""
    counts = {"sources": len(outcomes), "correct": sum(outcome.correct for outcome in outcomes)}
    if speedups := [outcome.speedup for outcome in outcomes if outcome.speedup]:
        counts |= {
            f"over {factor}x PyTorch's speed": sum(each > factor for each in speedups) for factor in FACTORS
        }
    counts |= Counter(_UNGRADED[outcome.ungraded] for outcome in outcomes if outcome.ungraded)

    rows = [[label, f"{count:,}", f"{count / len(outcomes):.1%}"] for label, count in counts.items()]
    if options.every_case:
        mean = sum(outcome.share_passed or 0 for outcome in outcomes) / len(outcomes)
        rows.append(["cases passed, on average", "", f"{mean:.1%}"])
    return rows
