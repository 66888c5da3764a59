"""Where the marks of the performance charts go. templates/performance/charts.html draws them as SVG."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.results import Measurement, Timing

WIDTH, HEIGHT = 320, 190
LEFT, RIGHT, TOP, BOTTOM = 40, 308, 18, 154

_BINS = 20
_LEAST_TIME_US = 1e-3


class Point(NamedTuple):
    x: float
    y: float


class Tick(NamedTuple):
    place: float
    label: str


@dataclass(frozen=True)
class Axis:
    """Maps the values from `low` to `high` onto the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def place(self, value: float) -> float:
        return round(self.start + (self.end - self.start) * (value - self.low) / (self.high - self.low), 1)


@dataclass(frozen=True)
class Roofline:
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    roof: list[Point]
    own: Point
    baseline: Point | None
    intensity: float
    is_memory_bound: bool


@dataclass(frozen=True)
class Histogram:
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    bar_width: float
    bar_corners: list[Point]
    own_x: float


@dataclass(frozen=True)
class Trend:
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    points: list[Point]


@dataclass(frozen=True)
class Scaling:
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    own: list[Point]
    baseline: list[Point]


def scaling(benchmarks: Sequence[Measurement]) -> Scaling:
    """Both axes hold powers of ten."""

    def logs(time: float, size: int) -> tuple[float, float]:
        return math.log10(max(size, 1)), math.log10(max(time, _LEAST_TIME_US))

    own = sorted(logs(each.median_us, each.bytes_moved) for each in benchmarks)
    baseline = sorted(logs(each.baseline_us, each.bytes_moved) for each in benchmarks if each.baseline_us)
    sizes, times = zip(*own, *baseline, strict=True)
    x = Axis(math.floor(min(sizes)), math.floor(max(sizes)) + 1, LEFT, RIGHT)
    y = Axis(math.floor(min(times)), math.floor(max(times)) + 1, BOTTOM, TOP)

    lines = ([Point(x.place(size), y.place(time)) for size, time in line] for line in (own, baseline))
    return Scaling(_powers_of_ten(x), _powers_of_ten(y), *lines)


def roofline(timing: Timing) -> Roofline | None:
    """Both axes hold powers of ten. None for a problem without arithmetic, which has no place on them."""
    bandwidth, peak = timing.peak_gigabytes_per_second, timing.peak_gigaflops_per_second
    if min(timing.flops, timing.bytes_moved, timing.median_us, bandwidth, peak) <= 0:
        return None

    intensity = math.log10(timing.flops / timing.bytes_moved)
    ridge = math.log10(peak / bandwidth)
    times = filter(None, (timing.median_us, timing.baseline_us))
    rates = [math.log10(timing.flops / time / 1e3) for time in times]

    x = Axis(math.floor(min(intensity, ridge) - 1), math.ceil(max(intensity, ridge) + 0.5), LEFT, RIGHT)
    roof = [(x.low, x.low + math.log10(bandwidth)), (ridge, math.log10(peak)), (x.high, math.log10(peak))]
    heights = [*rates, *(height for _, height in roof)]
    y = Axis(math.floor(min(heights) - 0.2), math.ceil(max(heights) + 0.05), BOTTOM, TOP)

    own, *baseline = (Point(x.place(intensity), y.place(rate)) for rate in rates)
    return Roofline(
        x_ticks=_powers_of_ten(x),
        y_ticks=_powers_of_ten(y),
        roof=[Point(x.place(across), y.place(up)) for across, up in roof],
        own=own,
        baseline=baseline[0] if baseline else None,
        intensity=timing.flops / timing.bytes_moved,
        is_memory_bound=intensity < ridge,
    )


def histogram(own: float, others: Sequence[float]) -> Histogram:
    """Times differ by factors, so the bins are equal on a logarithmic axis."""
    own_log, *other_logs = (math.log10(max(time, _LEAST_TIME_US)) for time in (own, *others))
    x = Axis(min([own_log, *other_logs]) - 0.05, max([own_log, *other_logs]) + 0.05, LEFT, RIGHT)
    bar_width = (RIGHT - LEFT) / _BINS

    counts = Counter(int((x.place(log) - LEFT) / bar_width) for log in other_logs)
    tallest = max(counts.values(), default=1)
    y = Axis(0, tallest + tallest % 2, BOTTOM, TOP)

    marked = [x.low + (x.high - x.low) * share for share in (0.05, 0.35, 0.65, 0.95)]
    return Histogram(
        x_ticks=[Tick(x.place(log), _short(10**log)) for log in marked],
        y_ticks=_ends_and_middle(y),
        bar_width=bar_width,
        bar_corners=[Point(LEFT + index * bar_width, y.place(count)) for index, count in counts.items()],
        own_x=x.place(own_log),
    )


def trend(times: Sequence[float]) -> Trend:
    x = Axis(0.5, len(times) + 0.5, LEFT, RIGHT)
    slowest = max(*times, _LEAST_TIME_US)
    unit = 2 * 10 ** math.floor(math.log10(slowest / 2))
    y = Axis(0, math.ceil(slowest / unit) * unit, BOTTOM, TOP)

    numbered = range(1, len(times) + 1, math.ceil(len(times) / 8))
    return Trend(
        x_ticks=[Tick(x.place(number), str(number)) for number in numbered],
        y_ticks=_ends_and_middle(y),
        points=[Point(x.place(number), y.place(time)) for number, time in enumerate(times, 1)],
    )


def _powers_of_ten(axis: Axis) -> list[Tick]:
    exponents = range(int(axis.low), int(axis.high) + 1, math.ceil((axis.high - axis.low) / 6))
    return [Tick(axis.place(exponent), _short(10**exponent)) for exponent in exponents]


def _ends_and_middle(axis: Axis) -> list[Tick]:
    return [Tick(axis.place(value), _short(value)) for value in (0, axis.high / 2, axis.high)]


def _short(value: float) -> str:
    for suffix, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"
