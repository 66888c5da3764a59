"""Time the benchmark's recording. The caller holds the GPU alone. docs/timing.md gives the method."""

import secrets
import statistics
from collections import defaultdict
from collections.abc import Sequence

from grader.authoring import Work
from grader.devices.stopwatch import Stopwatch
from grader.errors import GraderError
from grader.judge.answer import Answer
from grader.judge.host import Host
from grader.judge.reference import Reference
from grader.judge.rejection import Rejection
from grader.judge.replayer_session import ReplayerSession, blaming_replay
from grader.judge.stage import Outcome, Stage
from grader.judge.trials import Trial
from grader.problems import Problem
from grader.protocol import Resources, Slot
from grader.recording import Launch, Recording
from grader.results import Failure, KernelTime, Timing, Verdict

_WARM_UPS = 3
_MIN_REPLAYS, _MAX_REPLAYS = 11, 101
_STEP_REPLAYS = 9
_BASELINE_REPLAYS = 21
_BUDGET_MICROSECONDS = 500_000

# Draws below this number belong to the checks of correctness.
_FIRST_DRAW = 100


def measure(
    host: Host,
    problem: Problem,
    reference: Reference,
    trial: Trial,
    recording: Recording,
    replayer: ReplayerSession,
) -> Timing:
    assert host.gpu is not None
    resources = replayer.prepare(recording, trial.first)
    times = _checked_times(reference, trial, replayer, spare_bytes=host.gpu.memory_bytes // 16)
    median = statistics.median(times)
    lower, _, upper = statistics.quantiles(times)

    step_times = [median]
    if len(recording.steps) > 1:
        draws = range(_FIRST_DRAW, _FIRST_DRAW + _STEP_REPLAYS)
        rounds = [replayer.replay(trial.redraw(-draw), "steps")[1] for draw in draws]
        step_times = [statistics.median(column) for column in zip(*rounds, strict=True)]

    work = reference.work(*trial.first.inputs.values())
    moved = work.bytes_read + work.bytes_written
    floor = floor_microseconds(work, host.gpu.cache_bytes, host.gpu.bytes_per_second)
    return Timing(
        gpu=host.gpu.name,
        case=trial.name.removeprefix("Benchmark: "),
        median_us=round(median, 3),
        spread_us=round(upper - lower, 3),
        fastest_us=round(min(times), 3),
        replays=len(times),
        kernels=_by_kernel(recording, step_times, resources),
        bytes_moved=moved,
        flops=work.flops,
        gigabytes_per_second=round(moved / max(median, 1e-3) / 1e3, 1),
        gigaflops_per_second=round(work.flops / max(median, 1e-3) / 1e3, 1),
        peak_gigabytes_per_second=round(host.gpu.bytes_per_second / 1e9),
        peak_gigaflops_per_second=round(host.gpu.flops_per_second / 1e9),
        baseline_us=_baseline(host, problem, reference, trial),
        floor_us=round(floor, 3),
        ranked=median >= floor,
    )


def floor_microseconds(work: Work, cache_bytes: int, bytes_per_second: float) -> float:
    """The cache starts cold, so all reads come from memory. Writes that fit may still be in it at the end."""
    return (work.bytes_read + max(0, work.bytes_written - cache_bytes)) / bytes_per_second * 1e6


def _checked_times(
    reference: Reference, trial: Trial, replayer: ReplayerSession, spare_bytes: int
) -> list[float]:
    """Time an odd number of replays, so that the median is one of them, then check three."""
    for warm_up in range(_WARM_UPS):
        outcome, (estimate,) = replayer.replay(trial.redraw(_FIRST_DRAW - 1 - warm_up), "whole")

    # Which replays to check is known only at the end, so all their outputs are kept.
    output_bytes = sum(output.nbytes for output in outcome.outputs.values())
    affordable = min(_BUDGET_MICROSECONDS / max(estimate, 1), spare_bytes / max(output_bytes, 1))
    count = max(_MIN_REPLAYS, min(_MAX_REPLAYS, int(affordable))) | 1

    replays: list[tuple[float, int, Outcome]] = []
    for draw in range(_FIRST_DRAW, _FIRST_DRAW + count):
        outcome, (time,) = replayer.replay(trial.redraw(draw), "whole")
        if outcome.damage is not None:
            failure = Failure(
                message="A replay changed memory outside the outputs.", diagnosis=outcome.damage
            )
            raise Rejection(Verdict.WRONG_ANSWER, failure)
        replays.append((time, draw, outcome))

    replays.sort(key=lambda replay: replay[:2])
    with blaming_replay():
        for place in (
            count // 2,
            0,
            secrets.choice([place for place in range(1, count) if place != count // 2]),
        ):
            _, draw, outcome = replays[place]
            Answer(trial.spec, reference, trial.redraw(draw)).check(outcome)
    return [time for time, _, _ in replays]


def _by_kernel(
    recording: Recording, times: Sequence[float], resources: Sequence[Resources]
) -> tuple[KernelTime, ...]:
    groups: dict[int | str, list[float]] = defaultdict(list)
    shared_bytes = {}
    for step, time in zip(recording.steps, times, strict=True):
        if isinstance(step, Launch) and step.call is not None:
            groups[step.call.kernel].append(time)
            shared_bytes[step.call.kernel] = step.call.shared_bytes
        else:
            groups[f"torch {step.kind}"].append(time)

    def describe(key: int | str, launches: list[float]) -> KernelTime:
        total = round(sum(launches), 3)
        if isinstance(key, str):
            return KernelTime(name=key, launches=len(launches), time_us=total)

        kernel = recording.kernels[key]
        return KernelTime(
            name=kernel.name,
            launches=len(launches),
            time_us=total,
            registers=resources[key].registers,
            spilled_bytes=resources[key].spilled_bytes,
            shared_bytes=shared_bytes[key],
            triton_ir=kernel.triton_ir,
            ptx=kernel.ptx,
        )

    return tuple(describe(key, launches) for key, launches in groups.items())


def _baseline(host: Host, problem: Problem, reference: Reference, trial: Trial) -> float | None:
    key = (problem.slug, problem.version)
    if reference.baseline is None or key in host.baselines:
        return host.baselines.get(key)

    baseline, spec = reference.baseline, problem.spec
    with host.arena(trial.first.arena_bytes) as arena:
        values = [
            arena.tensor(place) if isinstance(place, Slot) else place.value
            for place in trial.first.layout.values()
        ]

        # Libraries set themselves up on their first call, which a graph cannot hold.
        Stage(arena, spec, trial.first)
        baseline(*values)
        stopwatch = Stopwatch([lambda: baseline(*values)])

        times: list[float] = []
        for draw in range(_FIRST_DRAW - _WARM_UPS, _FIRST_DRAW + _BASELINE_REPLAYS):
            arguments = trial.redraw(draw)
            stage = Stage(arena, spec, arguments)
            times += stopwatch.measure()

        try:
            Answer(spec, reference, arguments).check(stage.collect())
        except Rejection as rejection:
            raise GraderError(f"The problem's PyTorch baseline is wrong: {rejection}") from None

    return host.baselines.setdefault(key, round(statistics.median(times[_WARM_UPS:]), 3))
