"""`kernelgrade grade`: one file or many, with no server and no database."""

import json
import re
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from pydantic import JsonValue

from app import wording
from app.cli import batches
from app.cli.batch_files import MAX_FILE_BYTES, is_batch, read_entries
from app.cli.batch_log import BatchLog
from app.cli.display import show_result
from app.cli.profiles import ReportFile, WantsProfile, chosen_mode, save_report
from app.cli.terminal import ExitCode, UnsafeNoSandbox, UsageError
from app.resources import open_catalog, open_grader
from app.settings import Settings, load_settings
from app.web.schemas import ProblemSummary
from grader.batches import Entry, Options, Outcome
from grader.errors import GraderError
from grader.languages import Language, language_of
from grader.results import Verdict
from grader.source import SourceTooLargeError, clean_source, decode_text

_EXIT_CODES = {Verdict.ACCEPTED: ExitCode.SUCCESS, Verdict.INTERNAL_ERROR: ExitCode.PLATFORM_FAILURE}

ChosenLanguage = Annotated[
    Language | None,
    typer.Option(
        case_sensitive=False,
        help="By default the one that the file's suffix names, else the problem's first.",
    ),
]
InputsFile = Annotated[
    Path | None,
    typer.Option(
        "--inputs",
        help="Run on this JSON file's custom input, or on the small input of a result saved with --json.",
    ),
]


def grade(
    first: Annotated[str, typer.Argument(metavar="PROBLEM", help="As `problem list` names it.")],
    sources: batches.Sources = None,
    language: ChosenLanguage = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    run: Annotated[bool, typer.Option("--run", help="Run only the examples.")] = False,
    inputs_file: InputsFile = None,
    profile: WantsProfile = False,
    report_file: ReportFile = None,
    seed: Annotated[
        str | None, typer.Option(help="Draw the hidden cases from this hexadecimal seed.")
    ] = None,
    unsafe_no_sandbox: UnsafeNoSandbox = False,
    output: batches.Output = None,
    every_case: batches.EveryCase = False,
    no_timing: batches.NoTiming = False,
    feedback: batches.Feedback = False,
    time_limit: batches.TimeLimit = None,
) -> None:
    """Grade files on this machine. Exits 0 if accepted, 1 if not, 2 on wrong use, 3 on a failure of ours."""
    if seed is not None and not re.fullmatch(r"[0-9a-fA-F]{1,64}", seed):
        raise UsageError("A seed is 1 to 64 hexadecimal digits.")

    slug, file = batches.named(first, sources)
    options = batches.chosen_options(every_case, no_timing, feedback, time_limit)
    batches.refuse_unless_fitting(file, (as_json, run, inputs_file, profile, report_file), output, options)
    settings = load_settings(unsafe_no_sandbox=unsafe_no_sandbox)
    if slug is None or is_batch(file):
        _grade_many(settings, file, read_entries(file, slug, language), output, options, seed)

    problem = open_catalog(settings).get(slug)
    source = read_source(file)
    inputs = read_inputs(inputs_file)
    mode = chosen_mode(run or inputs is not None, profile, report_file)

    language = language or language_of(file) or problem.languages[0]
    if language not in problem.languages:
        raise UsageError(wording.language_not_taken(problem, language))

    with open_grader(settings) as grader:
        if not grader.can_run(language):
            raise GraderError(
                f"This machine cannot run {language.label}: {grader.language_check(language).detail}"
            )

        result = grader.grade(problem, source, mode=mode, seed=seed, inputs=inputs, language=language)

    if result.failure and result.failure.argument:
        raise UsageError(result.failure.message)
    if as_json:
        print(json.dumps(result.model_dump(mode="json"), indent=2))
    else:
        show_result(result)
    if report_file:
        save_report(result.profile.report if result.profile else None, report_file)
    raise typer.Exit(exit_code(result.verdict))


def _grade_many(
    settings: Settings,
    path: Path,
    entries: list[Entry],
    output: Path | None,
    options: Options,
    seed: str | None,
) -> NoReturn:
    catalog = open_catalog(settings)
    problems = batches.problems_of(entries, lambda slug: ProblemSummary.of(catalog.get(slug)))

    def grade_missing(log: BatchLog) -> Generator[tuple[int, Outcome]]:
        secret, left = log.begin()

        # A seed is for all: those in no group are then in one.
        ungrouped = {"group": ""} if seed else {}
        chosen = (entries[index] for index in left)
        drawn = [entry if entry.group else entry.model_copy(update=ungrouped) for entry in chosen]
        with (
            open_grader(settings) as grader,
            closing(grader.grade_many(drawn, options, catalog, seed or secret)) as outcomes,
        ):
            yield from ((left[outcome.index], outcome) for outcome in outcomes)

    batches.run_batch(batches.results_file(path, output), entries, problems, options, seed, grade_missing)


def exit_code(verdict: Verdict) -> ExitCode:
    return _EXIT_CODES.get(verdict, ExitCode.NOT_ACCEPTED)


def read_inputs(file: Path | None) -> dict[str, JsonValue] | None:
    if file is None:
        return None

    try:
        inputs = json.loads(file.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not JSON: {error}") from None

    match inputs:
        case {"verdict": _, "failure": {"inputs": dict(small)}}:
            return small
        case {"verdict": _, "failure": _}:
            raise UsageError(f"The result in {file} has no small input.")
        case dict():
            return inputs
    raise UsageError(f"{file} must hold an object with a value for each input.")


def read_source(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None

    if len(data) > MAX_FILE_BYTES:
        raise SourceTooLargeError
    return clean_source(decode_text(data))
