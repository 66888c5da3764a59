"""A pattern in one wrong output can be chance. It is named only if other values show it again."""

import random

import torch

from grader.judge.analyses.probe import Probe
from grader.judge.cases.arguments import Arguments, bind
from grader.judge.cases.custom import is_allowed
from grader.judge.cases.trials import Trial
from grader.judge.rejection import Rejection
from grader.judge.submission import Submission
from grader.results import Cause

PATTERNS = (
    Cause.NEVER_WRITTEN,
    Cause.RAGGED_TAIL,
    Cause.FIRST_BLOCK_ONLY,
    Cause.CONSTANT_FACTOR,
    Cause.TRANSPOSED,
)

_DRAW = 50
_TRIES = 8
_SAME_FACTOR = 0.02


def holds_again(rejection: Rejection, probe: Probe, trial: Trial) -> bool:
    arguments = other_values(probe.submission, trial)
    again = arguments and probe.failure(arguments)
    first, second = rejection.failure.diagnosis, again and again.failure.diagnosis
    if not (first and again and second and first.cause is second.cause):
        return False

    if rejection.factor is None or again.factor is None:
        return True
    return abs(again.factor - rejection.factor) <= _SAME_FACTOR * abs(rejection.factor)


def other_values(submission: Submission, trial: Trial) -> Arguments | None:
    """The trial's shapes, scalars and indices. None if the problem allows no values that were tried."""
    if not trial.is_visible:
        return trial.redraw(_DRAW)

    disturbed = (_disturbed(trial, random.Random(seed)) for seed in range(_TRIES))
    return next((each for each in disturbed if _has_an_answer(submission, each)), None)


def _has_an_answer(submission: Submission, arguments: Arguments) -> bool:
    """Without a `check`, only the reference can say that shuffled offsets, say, make no sense."""
    if not is_allowed(submission.reference, arguments):
        return False
    try:
        submission.answer(arguments.on_host())
    except Exception:
        return False
    return True


def _disturbed(trial: Trial, chance: random.Random) -> Arguments:
    """An example has no maker. Its values are shuffled and shrunk, which keeps their signs and range."""
    inputs = dict(trial.first.inputs)
    for name, value in inputs.items():
        if isinstance(value, torch.Tensor) and not trial.first.slots[name].index:
            numbers = value.reshape(-1).tolist()
            chance.shuffle(numbers)
            if value.is_floating_point():
                numbers = [number * chance.uniform(0.5, 1) for number in numbers]
            inputs[name] = torch.tensor(numbers, dtype=value.dtype).view(value.shape)
    return bind(trial.spec, inputs)
