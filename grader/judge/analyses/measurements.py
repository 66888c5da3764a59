"""The figures of one benchmark, and the one set of figures that stands for several."""

import math
import statistics
from collections.abc import Sequence

from grader.authoring import Work
from grader.results import Measurement, Timing

# The standard error at which a median counts as known. Ten such medians lie within about three of these.
_SETTLED_SHARE, _SETTLED_MICROSECONDS = 0.002, 0.02


def is_settled(times: Sequence[float]) -> bool:
    """The error is as for a normal distribution with these quartiles, with a margin for few times."""
    lower, median, upper = statistics.quantiles(times)
    error = 0.93 * (upper - lower) / math.sqrt(len(times))
    return error * (1 + 10 / len(times)) <= max(_SETTLED_SHARE * median, _SETTLED_MICROSECONDS)


def summarised(
    case: str, times: Sequence[float], work: Work, floor: float, baseline: float | None
) -> Measurement:
    lower, median, upper = statistics.quantiles(times)
    moved = work.bytes_read + work.bytes_written
    return Measurement(
        case=case,
        median_us=round(median, 3),
        spread_us=round(upper - lower, 3),
        fastest_us=round(min(times), 3),
        replays=len(times),
        bytes_moved=moved,
        flops=work.flops,
        gigabytes_per_second=round(moved / max(median, 1e-3) / 1e3, 1),
        gigaflops_per_second=round(work.flops / max(median, 1e-3) / 1e3, 1),
        baseline_us=baseline,
        floor_us=round(floor, 3),
        ranked=median >= floor,
    )


def combined(timings: Sequence[Timing]) -> Timing:
    if len(timings) == 1:
        return timings[0]

    parts = tuple(Measurement(**each.model_dump(include=set(Measurement.model_fields))) for each in timings)
    return timings[-1].model_copy(update={**dict(_geometric_mean(parts)), "benchmarks": parts})


def _geometric_mean(parts: Sequence[Measurement]) -> Measurement:
    """So a tenth saved counts the same on a small benchmark and on a large one."""

    def mean(field: str) -> float:
        return round(math.prod(float(getattr(part, field)) ** (1 / len(parts)) for part in parts), 3)

    relative_spread = statistics.fmean(part.spread_us / max(part.median_us, 1e-3) for part in parts)
    return Measurement(
        case=f"the geometric mean of {len(parts)}",
        median_us=mean("median_us"),
        spread_us=round(mean("median_us") * relative_spread, 3),
        fastest_us=mean("fastest_us"),
        replays=min(part.replays for part in parts),
        bytes_moved=round(mean("bytes_moved")),
        flops=round(mean("flops")),
        gigabytes_per_second=round(mean("gigabytes_per_second"), 1),
        gigaflops_per_second=round(mean("gigaflops_per_second"), 1),
        baseline_us=mean("baseline_us") if all(part.baseline_us for part in parts) else None,
        floor_us=mean("floor_us"),
        ranked=all(part.ranked for part in parts),
    )
