"""Time the benchmarks' recordings. docs/timing.md gives the method."""

import itertools
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from grader.authoring import Work
from grader.devices.protocol import Timer, Turn
from grader.judge.analyses.baseline import baseline_microseconds
from grader.judge.analyses.kernel_times import by_kernel, own_share
from grader.judge.analyses.measurements import combined, is_settled, summarised
from grader.judge.analyses.precision import allowed_precision
from grader.judge.cases.staging import Outcome
from grader.judge.cases.trials import Trial
from grader.judge.checks.replays import blaming_replay
from grader.judge.machine import Machine
from grader.judge.recorded import Recorded
from grader.judge.rejection import Rejection
from grader.judge.scorecard import Scorecard
from grader.judge.sessions.replayer import Replayable, ReplayerSession
from grader.judge.submission import Submission
from grader.messages import MAX_SHIFT_BYTES, GpuProperties, Lap, Replay
from grader.results import CaseStatus, Clock, Failure, Timing, Verdict

_WARM_UPS = 2
_MIN_REPLAYS, _MAX_REPLAYS = 11, 101
_BUDGET_MICROSECONDS = 500_000

# Each placement needs a graph of its own, and making one takes time for each step.
_MAX_PLACEMENTS = _MAX_REPLAYS
_MAX_PLACED_STEPS = 1000
_PAGE_BYTES = 4096
_GOLDEN_RATIO = (1 + 5**0.5) / 2

# Draws below this number belong to the checks of correctness.
_FIRST_DRAW = 100

# What one multiprocessor's tensor cores do in a cycle, by compute capability, on dense operands of their
# narrowest type of number: whatever type a problem has, a narrower one may be exact enough.
_OPERATIONS_PER_CYCLE = {70: 1024, 75: 4096, 80: 8192, 86: 4096, 89: 4096, 90: 8192, 100: 32768, 120: 4096}
_OPERATIONS_PER_CYCLE_IF_UNKNOWN = 131072


def measure(
    machine: Machine,
    submission: Submission,
    calls: Sequence[Recorded],
    replayer: ReplayerSession,
    turn: Turn,
    card: Scorecard,
) -> Timing | None:
    """None if no benchmark is among the calls, or if no time is wanted."""
    timer, benchmarks = machine.device.timer, [call for call in calls if call.trial.kind == "benchmark"]
    if timer is None or not benchmarks:
        return None

    if not submission.wants_timing:
        for call in benchmarks:
            card.finish(call.trial, CaseStatus.PASSED)
        return None

    turn.be_alone()
    timings = []
    for trial, steps, *_ in benchmarks:
        with card.blaming(trial):
            timings.append(_measure_one(machine, timer, submission, trial, steps, replayer))
        card.finish(trial, CaseStatus.PASSED)
    return combined(timings)


def _measure_one(
    machine: Machine,
    timer: Timer,
    submission: Submission,
    trial: Trial,
    steps: Replayable,
    replayer: ReplayerSession,
) -> Timing:
    recording = steps.recording
    resources = replayer.prepare(steps, trial.first).kernels
    replays = _Replays(submission, trial, replayer, shifts(len(recording.steps)), timer.memory_bytes // 16)
    laps = replays.laps()
    median = laps[len(laps) // 2]

    work = submission.reference.work(*trial.first.inputs.values())
    gpu = machine.device.choice.properties
    precision = allowed_precision(trial.spec, trial.first, work, gpu.capability)
    least = Work(0, 0, work.bytes_written) if work.is_reducible else work
    floor = max(
        floor_microseconds(least, timer.cache_bytes, timer.bytes_per_second),
        arithmetic_floor_microseconds(least, gpu),
    )
    baseline = baseline_microseconds(machine, timer, replayer.arena, submission, trial, precision)
    times = [lap.whole_us for lap in laps]
    figures = summarised(trial.name.removeprefix("Benchmark: "), times, work, floor, baseline)
    return Timing(
        **dict(figures, ranked=figures.ranked and not replayer.is_exposed),
        gpu=machine.device.description.name,
        clock=Clock.PROFILER,
        clock_exposed=replayer.is_exposed,
        kernels=by_kernel(recording, median.steps_us, resources, submission.toolchain.step_names),
        idle_us=round(max(0, median.whole_us - sum(median.steps_us)), 3),
        own_share=own_share(recording, median.steps_us),
        peak_gigabytes_per_second=round(timer.bytes_per_second / 1e9),
        peak_gigaflops_per_second=round(timer.flops_per_second(precision) / 1e9),
        precision=precision,
    )


def floor_microseconds(work: Work, cache_bytes: int, bytes_per_second: float) -> float:
    """The cache starts cold, so all reads come from memory. Writes that fit may still be in it at the end."""
    return (work.bytes_read + max(0, work.bytes_written - cache_bytes)) / bytes_per_second * 1e6


def arithmetic_floor_microseconds(work: Work, gpu: GpuProperties) -> float:
    per_cycle = _OPERATIONS_PER_CYCLE.get(gpu.capability, _OPERATIONS_PER_CYCLE_IF_UNKNOWN)
    return work.flops / (per_cycle * gpu.multiprocessors * gpu.kilohertz) * 1e3


def shifts(steps: int) -> list[int]:
    """Where tensors happen to lie changes a small kernel's time by some percent, so they are moved around.

    By the golden ratio, so that however few of the places are used, they cover the whole range.
    """
    count = max(1, min(_MAX_PLACEMENTS, _MAX_PLACED_STEPS // max(steps, 1)))
    pages = MAX_SHIFT_BYTES // _PAGE_BYTES
    return [int(number * _GOLDEN_RATIO % 1 * pages) * _PAGE_BYTES for number in range(count)]


class _Replay(NamedTuple):
    draw: int
    outcome: Outcome | None
    """None once it has been checked."""

    lap: Lap


class _Replays:
    """Each on values that have not been used before."""

    def __init__(
        self,
        submission: Submission,
        trial: Trial,
        replayer: ReplayerSession,
        shifts: Sequence[int],
        spare_bytes: int,
    ) -> None:
        self._submission = submission
        self._trial = trial
        self._replayer = replayer
        self._shifts = itertools.pairwise(itertools.cycle(shifts))
        self._draws = itertools.count(_FIRST_DRAW)

        # Which replays to check is known only at the end, so all their outputs are kept.
        output_bytes = sum(trial.first.slots[output.name].size for output in trial.spec.outputs)
        self._room = spare_bytes // max(output_bytes, 1)

    def laps(self) -> list[Lap]:
        """Fastest first. They are an odd number, so that the median is one of them. Three are checked."""
        *_, warm = (self._replay().lap.whole_us for _ in range(_WARM_UPS))
        affordable = min(_BUDGET_MICROSECONDS / max(warm, 1), self._room, _MAX_REPLAYS)

        replays = [self._replay() for _ in range(_MIN_REPLAYS)]
        while len(replays) + 2 <= affordable and not is_settled([each.lap.whole_us for each in replays]):
            replays += (self._replay(), self._replay())

        replays.sort(key=lambda replay: replay.lap.whole_us)
        laps = [replay.lap for replay in replays]
        median, fastest = replays.pop(len(replays) // 2), replays.pop(0)
        for replay in (median, fastest, secrets.choice(replays)):
            self._check(replay)
        return laps

    def _replay(self) -> _Replay:
        draw = next(self._draws)
        shift, next_shift = next(self._shifts)
        request = Replay(timed=True, shift=shift, next_shift=next_shift)
        outcome, lap, *_ = self._replayer.replay(self._trial.redraw(draw), request)
        assert lap is not None
        if outcome.damage is not None:
            failure = Failure(
                message="A replay changed memory outside the outputs.", diagnosis=outcome.damage
            )
            raise Rejection(Verdict.WRONG_ANSWER, failure)

        replay = _Replay(draw, outcome, lap)
        if self._room >= _MIN_REPLAYS or draw < _FIRST_DRAW + _WARM_UPS:
            return replay

        # Even the fewest replays' outputs do not fit.
        self._check(replay)
        return replay._replace(outcome=None)

    def _check(self, replay: _Replay) -> None:
        if replay.outcome is not None:
            answer = self._submission.answer(self._trial.redraw(replay.draw))
            with blaming_replay():
                answer.check(replay.outcome)
