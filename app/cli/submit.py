"""`kernelgrade submit`: one file or many, graded by a server. Progress goes to standard error."""

import json
from contextlib import closing
from functools import partial
from typing import Annotated

import typer

from app import wording
from app.cli import batches
from app.cli.batch_files import is_batch, read_entries
from app.cli.batch_plan import read_plan
from app.cli.display import show_result
from app.cli.grading import ChosenLanguage, InputsFile, exit_code, read_inputs, read_source
from app.cli.profiles import ReportFile, WantsProfile, chosen_mode, save_report
from app.cli.remote import DEFAULT_URL, Remote, ServerToken, ServerUrl
from app.cli.remote_batches import outcomes_from, problems_on
from app.cli.terminal import ExitCode, UsageError, fail, say
from app.web.schemas import NewSubmission, SubmissionState
from grader.languages import language_of
from grader.results import CaseStatus, Result
from store.models import Status

_CASE_STYLES = {CaseStatus.PASSED: "green", CaseStatus.FAILED: "red"}


def submit(
    first: Annotated[str, typer.Argument(metavar="PROBLEM", help="As the server names it.")],
    sources: batches.Sources = None,
    language: ChosenLanguage = None,
    url: ServerUrl = DEFAULT_URL,
    token: ServerToken = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print the submission as JSON.")] = False,
    run: Annotated[bool, typer.Option("--run", help="Run only the examples.")] = False,
    inputs_file: InputsFile = None,
    profile: WantsProfile = False,
    report_file: ReportFile = None,
    gpu: Annotated[
        str, typer.Option(metavar="MODEL", help="Grade on this model of GPU. A part of its name will do.")
    ] = "",
    patience: Annotated[
        int, typer.Option(min=0, help="For how many seconds to try to restore a lost connection.")
    ] = 60,
    output: batches.Output = None,
    every_case: batches.EveryCase = False,
    no_timing: batches.NoTiming = False,
    feedback: batches.Feedback = False,
    time_limit: batches.TimeLimit = None,
) -> None:
    """Send files to a server. Exits 0 if accepted, 1 if not, 2 on wrong use, 3 if the server fails."""
    slug, file = batches.named(first, sources)
    options = batches.chosen_options(every_case, no_timing, feedback, time_limit)
    batches.refuse_unless_fitting(file, (as_json, run, inputs_file, profile, report_file), output, options)
    if slug is None or is_batch(file):
        entries, results = read_entries(file, slug, language), batches.results_file(file, output)
        with closing(Remote(url, token)) as remote:
            problems = problems_on(remote, entries, read_plan(results).versions, patience)
            grade = partial(outcomes_from, remote, entries, problems, options, gpu or None, patience)
            batches.run_batch(results, entries, problems, options, [remote.url, gpu], grade)

    source = read_source(file)
    inputs = read_inputs(inputs_file)
    mode = chosen_mode(run or inputs is not None, profile, report_file)

    if not (slug + gpu).isprintable():
        raise UsageError("The name of the problem or of the GPU holds unusual characters.")

    # It is for the server to check the fields.
    new = NewSubmission.model_construct(
        problem=slug,
        source=source,
        language=language or language_of(file),
        mode=mode,
        inputs=inputs,
        gpu=gpu or None,
    )
    progress = _Progress()

    with closing(Remote(url, token)) as remote:
        submission = remote.submit(new, patience, on_drop=progress.show_drop)
        say(f"Submitted: {remote.url}/submissions/{submission.id}", stderr=True)

        progress.show(submission)
        for state in remote.follow(submission.id, patience, on_drop=progress.show_drop):
            progress.show(state)

        if report_file:
            has_report = state.profile and state.profile.report_bytes
            save_report(remote.report(state.id) if has_report else None, report_file)

    if as_json:
        print(json.dumps(state.model_dump(mode="json"), indent=2))
    if state.verdict is None:
        fail("The submission was cancelled.", ExitCode.NOT_ACCEPTED)

    if not as_json:
        say(stderr=True)
        show_result(Result.model_validate(state.model_dump(include=set(Result.model_fields))))
    raise typer.Exit(exit_code(state.verdict))


class _Progress:
    """Each state is the whole submission, so this says only what is new in it."""

    def __init__(self) -> None:
        self._stage = ""
        self._shown_cases: set[str] = set()

    def show(self, state: SubmissionState) -> None:
        if state.status is Status.QUEUED:
            # If its worker stopped, the submission starts again.
            self._shown_cases.clear()
            place = f"Place {state.queue_position} in the queue."
            if state.obstacle:
                self._enter(f"{place} {state.obstacle}", "yellow")
            else:
                self._enter(place)
        elif state.status is Status.RUNNING:
            self._enter("Grading.")

        for case in state.cases:
            if case.status in _CASE_STYLES and case.name not in self._shown_cases:
                self._shown_cases.add(case.name)
                say(f"  {wording.label(case.status)}  {case.name}", _CASE_STYLES[case.status], stderr=True)

    def show_drop(self) -> None:
        self._enter("The connection was lost. Trying again.", "yellow")

    def _enter(self, stage: str, style: str = "") -> None:
        if stage != self._stage:
            self._stage = stage
            say(stage, style, stderr=True)
