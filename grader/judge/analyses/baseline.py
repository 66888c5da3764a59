"""PyTorch's time on a benchmark, measured as a submission's is. The caller holds the GPU alone."""

import logging
import statistics
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import torch

from grader.devices.arena import Arena
from grader.devices.protocol import Timer
from grader.errors import Cancelled
from grader.judge.cases.staging import StagedCase
from grader.judge.cases.trials import Trial
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection
from grader.judge.submission import Submission
from grader.messages import Slot
from grader.problems.spec import Spec
from grader.results import Precision

_WARM_UPS = 2
_REPLAYS = 15
_TRIES = 3

_log = logging.getLogger(__name__)


def baseline_microseconds(
    machine: Machine, timer: Timer, arena: Arena, submission: Submission, trial: Trial, precision: Precision
) -> float | None:
    """That of the fastest which is right. A broken one must not cost a learner the verdict.

    One that fails is tried again with the next, since it may have lacked memory or met unlucky values.
    """
    problem = submission.problem
    times: list[float] = []
    for number, baseline in enumerate(submission.reference.baselines):
        tries = machine.baselines.setdefault((problem.slug, problem.version, trial.name, number), [])
        if len(tries) < _TRIES and not any(tries):
            try:
                tries.append(_time_if_right(timer, arena, submission, baseline, trial, precision))
            except Cancelled:
                raise
            except Exception:
                _log.exception("A PyTorch baseline of %s failed", problem.slug)
                tries.append(None)
        times += filter(None, tries)
    return min(times, default=None)


def _time_if_right(
    timer: Timer,
    arena: Arena,
    submission: Submission,
    baseline: Callable[..., object],
    trial: Trial,
    precision: Precision,
) -> float | None:
    """TF32 is used wherever solutions may use it, unless the answer is then wrong."""
    for tf32 in (False,) if precision in ("float64", "float32") else (True, False):
        with suppress(Rejection):
            return _measure(timer, arena, submission, baseline, trial, tf32)

    _log.error("A PyTorch baseline of %s is wrong", submission.problem.slug)
    return None


def call_baseline(
    spec: Spec, baseline: Callable[..., Any], values: Mapping[str, object]
) -> dict[str, torch.Tensor]:
    """The outputs that it returns. As a submission does, it pays for making them contiguous."""
    returned = baseline(*(values[name] for name in spec.parameters))
    if not spec.returned:
        return {}

    results = returned if isinstance(returned, tuple | list) else (returned,)
    return {name: result.contiguous() for name, result in zip(spec.returned, results, strict=True)}


def _measure(
    timer: Timer,
    arena: Arena,
    submission: Submission,
    baseline: Callable[..., object],
    trial: Trial,
    tf32: bool,
) -> float:
    places = trial.first.layout.items()
    values = {name: arena.tensor(place) if isinstance(place, Slot) else place.value for name, place in places}
    returned: dict[str, torch.Tensor] = {}

    def call() -> None:
        returned.clear()
        returned.update(call_baseline(trial.spec, baseline, values))

    StagedCase(arena, trial.spec, trial.first)
    times: list[float] = []
    with timer.stopwatch(call, tf32=tf32) as stopwatch:
        for draw in range(_WARM_UPS + _REPLAYS):
            arguments = trial.redraw(draw)
            stage = StagedCase(arena, trial.spec, arguments)
            times.append(stopwatch())

    for name in trial.spec.returned:
        arena.tensor(trial.first.slots[name]).copy_(returned.pop(name))
    outcome = stage.collect()

    # The reference needs the memory that these hold.
    del stage, stopwatch
    submission.answer(arguments).check(outcome)
    return round(statistics.median(times[_WARM_UPS:]), 3)
