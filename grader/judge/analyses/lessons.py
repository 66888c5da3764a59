"""What a failure can teach beyond its verdict, which nothing here changes.

Each step has its own time limit, and is left out if that is not enough. The steps use the virtual GPU, so no
timing waits for them. Only a large case's second call, and a small input's last run, take the real device.
"""

import dataclasses
import logging
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

import torch
from pydantic import JsonValue

from grader.errors import Cancelled
from grader.judge import plan
from grader.judge.analyses.known_mistakes import known_mistake
from grader.judge.analyses.probe import Probe, at_most, sample_probe
from grader.judge.analyses.second_case import PATTERNS, holds_again
from grader.judge.analyses.small_input import Search
from grader.judge.cases.trials import Trial, hidden_trials
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection
from grader.judge.submission import Submission
from grader.problems.mistakes import Mistake
from grader.results import Cause, Diagnosis, Mode, Verdict

SECONDS_FOR_SECOND_CASE = 10
SECONDS_FOR_MISTAKES = 15
SECONDS_FOR_SEARCH = 5
SECONDS_FOR_LAST_RUN = 5

# These describe the output. The other causes have found the fault itself.
_SYMPTOMS = (*PATTERNS, Cause.OVERFLOW, Cause.INVALID_OPERATION)

# To reach a limit again would cost as much again.
_REPEATABLE = (Verdict.WRONG_ANSWER, Verdict.COMPILE_ERROR, Verdict.RUNTIME_ERROR, Verdict.RULE_VIOLATION)

Run = Callable[[Submission, Mapping[str, JsonValue]], object]
"""Grades a custom input, and raises `Rejection` if it fails."""

_DRAWS = 3

_log = logging.getLogger(__name__)


def with_lessons(
    rejection: Rejection, machine: Machine, submission: Submission, trial: Trial | None, seed: str, run: Run
) -> Rejection:
    """`trial` is the one that failed."""
    if trial is None or rejection.verdict not in _REPEATABLE or rejection.failure.rule == "tampering":
        return rejection

    # The counters are the lesson, and no small input is held to their rules.
    if rejection.counters is not None:
        return rejection
    if trial.is_huge:
        # The steps would draw it on the host.
        return rejection

    # With an author, the steps share their compiled kernels.
    submission = dataclasses.replace(submission, author=submission.author or secrets.token_hex(16))
    with Probe(machine.virtual(), submission, rejection.choices) as probe:
        rejection = _with_confirmed_cause(rejection, machine, probe, trial, seed)
        if submission.wants_lessons:
            rejection = _with_known_mistake(rejection, probe, trial, seed)

        # A run on a custom input tries only autotune's first configuration.
        if submission.wants_lessons and not trial.is_visible and rejection.configuration is None:
            rejection = _with_small_input(rejection, probe, trial, seed, run)
    return rejection


def _with_confirmed_cause(
    rejection: Rejection, machine: Machine, probe: Probe, trial: Trial, seed: str
) -> Rejection:
    if (diagnosis := rejection.failure.diagnosis) is None or diagnosis.cause not in PATTERNS:
        return rejection

    with _step(machine, SECONDS_FOR_SECOND_CASE), ExitStack() as resources:
        if trial.is_small:
            trial = _on_host(rejection, probe.submission, trial, seed)
        else:
            whole = plan.needs_all_the_memory(machine, probe.submission, Mode.SUBMIT)
            resources.enter_context(machine.device.turn(whole=whole))
            probe = resources.enter_context(Probe(machine, probe.submission, probe.choices))

        if holds_again(rejection, probe, trial):
            return rejection
    return rejection.amended(diagnosis=None)


def _with_known_mistake(rejection: Rejection, probe: Probe, trial: Trial, seed: str) -> Rejection:
    symptom = rejection.failure.diagnosis
    if rejection.failure.mismatch is None or (symptom and symptom.cause not in _SYMPTOMS):
        return rejection

    with _step(probe.machine, SECONDS_FOR_MISTAKES):
        if mistake := known_mistake(probe, _on_host(rejection, probe.submission, trial, seed)):
            hints = len(probe.submission.problem.spec.hints)
            return rejection.amended(diagnosis=_naming(mistake, symptom, hints))
    return rejection


def _naming(mistake: Mistake, symptom: Diagnosis | None, hints: int) -> Diagnosis:
    explanation = f"Your output matches that of a known mistake: {mistake.description}"
    return Diagnosis(
        cause=symptom.cause if symptom else Cause.KNOWN_MISTAKE,
        explanation=f"{symptom.explanation} {explanation}" if symptom else explanation,
        hint=mistake.hint if mistake.hint and mistake.hint <= hints else None,
    )


def _with_small_input(rejection: Rejection, probe: Probe, trial: Trial, seed: str, run: Run) -> Rejection:
    with ExitStack() as probes:
        model = _model_as_check(probe)
        search = Search(probe, rejection, model and probes.enter_context(model))
        with _step(probe.machine, SECONDS_FOR_SEARCH):
            draws = range(_DRAWS if trial.is_small else 1)
            search.run(_on_host(rejection, probe.submission, trial, f"{seed}, draw {draw}") for draw in draws)
    probe.close()

    # Only what fails in a real run, from a fresh start and on the machine's own device, is offered.
    with _step(probe.machine, SECONDS_FOR_LAST_RUN):
        try:
            if inputs := search.inputs:
                run(probe.submission, inputs)
        except Rejection as again:
            if again.verdict is rejection.verdict and again.failure.argument is None:
                return rejection.amended(inputs=inputs)
    return rejection


def _on_host(rejection: Rejection, submission: Submission, trial: Trial, seed: str) -> Trial:
    """The same case, drawn where that disturbs no timing."""
    if trial.is_visible:
        assert rejection.arguments is not None
        inputs = rejection.arguments.inputs
        return dataclasses.replace(trial, make=lambda _: inputs)

    hidden = hidden_trials(trial.spec, submission.reference, seed, torch.device("cpu"))
    return next(each for each in hidden if each.name == trial.name)


def _model_as_check(probe: Probe) -> Probe | None:
    problem, language = probe.submission.problem, probe.submission.language
    models = (sample for sample in problem.samples() if sample.path == problem.model_path(language))
    if probe.submission.reference.check is not None or (model := next(models, None)) is None:
        return None
    return sample_probe(probe.machine, problem, model)


@contextmanager
def _step(machine: Machine, seconds: float) -> Iterator[None]:
    """A step that breaks must not cost the learner the verdict."""
    with at_most(seconds * machine.time_scale):
        try:
            yield
        except Cancelled:
            raise
        except Exception:
            _log.exception("A failure could not be explained further")
