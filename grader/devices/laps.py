"""From a device's timestamps to the times of one replay."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from grader.devices.protocol import DeviceError
from grader.messages import Lap, Reason


class Span(NamedTuple):
    """When a kernel, a copy or a fill began and ended, in nanoseconds."""

    start: int
    end: int


def unsealed(key: tuple[int, int], started: int, seal: int, stopped: int) -> int:
    """The nanoseconds between two stamps. Whoever lacks the key cannot move the first and keep its seal."""
    if (key[0] * started + key[1]) % 2**64 != seal or stopped < started:
        raise DeviceError(Reason.RUNTIME, "A kernel wrote to the clock's memory.")
    return stopped - started


def lap_of(spans: Sequence[Span], counts: Sequence[int], least_microseconds: float) -> Lap:
    """`spans` are in the order of their starts, and each step has made as many of them as `counts` says.

    Time in which two overlap counts for the earlier, so the steps never add up to more than the whole.
    """
    start = reached = spans[0].start if spans else 0
    own = []
    for span in spans:
        own.append(max(0, span.end - max(span.start, reached)))
        reached = max(reached, span.end)

    bounds = [*itertools.accumulate(counts[:-1], initial=0), len(spans)] if counts else []
    return Lap(
        whole_us=max((reached - start) / 1000, least_microseconds),
        steps_us=tuple(sum(own[first:last]) / 1000 for first, last in itertools.pairwise(bounds)),
    )
