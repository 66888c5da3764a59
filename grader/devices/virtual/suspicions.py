"""Whether a read of unwritten memory, a race or an infinity *matters* is found by trying.

The recording is run again with that line's values replaced, and the outputs are compared. So values that are
dropped raise no report.
"""

from collections.abc import Callable, Iterator
from ctypes import Array
from functools import partial
from typing import NamedTuple

import torch

from grader.devices.protocol import DeviceError
from grader.devices.virtual import core
from grader.devices.virtual.core import Trouble
from grader.devices.virtual.findings import FindingError
from grader.messages import NonFinite

# As floats of any width these are large, of either sign. The poison is NaN, which max and min ignore.
_LARGE = (0x4B, 0xCB)

# A value may also be a flag or a count. Zero comes first, since it cannot make a loop long.
_FILLERS = (0, *_LARGE)

RacingLoads = dict[int, "Array[core.RacingLoad]"]
"""By step."""


class Found(NamedTuple):
    finding: core.Finding
    step: int

    leads_to: core.Finding | None = None
    """A stray access that follows from it."""


class Outcome(NamedTuple):
    """Of one run."""

    failure: DeviceError | None
    suspicions: list[Found]
    """Each line's first of each kind."""

    outputs: list[torch.Tensor]
    racing_loads: RacingLoads

    def suspected(self, trouble: Trouble) -> list[Found]:
        return [each for each in self.suspicions if each.finding.trouble == trouble]


Rerun = Callable[..., Outcome]
"""Runs the recording from its start, with these fields of `core.Settings`, and any loads to spoil first."""


def fault_of(outcome: Outcome, rerun: Rerun, reordered: Rerun) -> Found | None:
    """Raises a failure that has no earlier cause. `reordered` runs blocks and warps in the other order."""
    return next(_faults(outcome, rerun, reordered), None)


def drops_racing_loads(outcome: Outcome, rerun: Rerun) -> bool:
    """Whether a race in shared memory has ended the run, and all such loads' values go unused."""
    race = outcome.failure.finding if isinstance(outcome.failure, FindingError) else None
    if not (race and race.trouble == Trouble.RACE and race.region == core.SHARED_REGION):
        return False

    whole = rerun(doubts_loads=True)
    spoiled = (rerun(whole.racing_loads, doubts_loads=True, filler=each) for each in _FILLERS)
    return not whole.failure and not any(_differs(whole, other) for other in spoiled)


def origin_of_non_finite(outcome: Outcome, rerun: Rerun) -> NonFinite | None:
    makers = outcome.suspected(Trouble.NON_FINITE)
    for finding, *_ in makers if makers and _non_finite(outcome) else ():
        other = rerun(watches_floats=True, replaced=Trouble.NON_FINITE, replaced_line=finding.party.line)
        if not other.failure and _non_finite(other) < _non_finite(outcome):
            return NonFinite(value=finding.detail.decode(), line=finding.party.line or None)
    return None


def _faults(outcome: Outcome, rerun: Rerun, reordered: Rerun) -> Iterator[Found]:
    yield from _failure_or_race(outcome, rerun)

    # A read can be given the older value only if it comes after the write, so try both orders.
    if outcome.suspected(Trouble.RACE):
        yield from _failure_or_race(reordered(), reordered)

    for race in outcome.suspected(Trouble.LANE_RACE):
        spoiled = _spoiling(race, outcome, rerun)
        if any(_differs(outcome, spoiled(filler=filler)) for filler in _FILLERS):
            yield race

    yield from _reads_that_matter(outcome, rerun, Trouble.UNWRITTEN_READ, _FILLERS)


def _failure_or_race(outcome: Outcome, rerun: Rerun) -> Iterator[Found]:
    if outcome.failure:
        yield from _causes(outcome, rerun)
        raise outcome.failure
    yield from _reads_that_matter(outcome, rerun, Trouble.RACE, (0,))


def _reads_that_matter(
    outcome: Outcome, rerun: Rerun, trouble: Trouble, fillers: tuple[int, ...]
) -> Iterator[Found]:
    def matters(line: int) -> bool:
        return any(
            _differs(outcome, rerun(replaced=trouble, replaced_line=line, filler=each)) for each in fillers
        )

    # NaN from one line can hide that another line matters too, so all are tried together first.
    if (reads := outcome.suspected(trouble)) and matters(core.EVERY_LINE):
        yield from (read for read in reads if len(reads) > 1 and matters(read.finding.party.line))
        yield reads[0]


def _causes(outcome: Outcome, rerun: Rerun) -> Iterator[Found]:
    """Of a stray access: the suspect loads whose values decide where it goes."""
    if not (stray := _stray(outcome)):
        return

    def moves_it(spoiled: Rerun) -> bool:
        # Zero is an index that mostly fits. Another value may go astray sooner, on another line.
        if not (with_zeros := _stray(spoiled(filler=0))):
            return True
        others = filter(None, (with_zeros, _stray(spoiled(filler=_LARGE[0]))))
        return any(other.party.line == stray.party.line and other.offset != stray.offset for other in others)

    for race in (*outcome.suspected(Trouble.RACE), *outcome.suspected(Trouble.LANE_RACE)):
        if moves_it(_spoiling(race, outcome, rerun)):
            yield race._replace(leads_to=stray)

    for read in outcome.suspected(Trouble.UNWRITTEN_READ):
        if moves_it(partial(rerun, replaced=Trouble.UNWRITTEN_READ, replaced_line=read.finding.party.line)):
            yield read._replace(leads_to=stray)


def _spoiling(race: Found, outcome: Outcome, rerun: Rerun) -> Rerun:
    """The race's loads get the filler."""
    loader = race.finding.party if race.finding.party.access == core.LOAD else race.finding.other
    if race.finding.trouble == Trouble.LANE_RACE:
        return partial(rerun, outcome.racing_loads, replaced=Trouble.LANE_RACE, replaced_line=loader.line)
    return partial(rerun, spoils_loads=True, replaced_line=loader.line)


def _stray(outcome: Outcome) -> core.Finding | None:
    found = outcome.failure.finding if isinstance(outcome.failure, FindingError) else None
    return found if found and found.trouble in (Trouble.OUT_OF_BOUNDS, Trouble.MISALIGNED) else None


def _differs(outcome: Outcome, other: Outcome) -> bool:
    pairs = zip(outcome.outputs, other.outputs, strict=True)
    return bool(other.failure) or not all(
        torch.equal(a.view(torch.uint8), b.view(torch.uint8)) for a, b in pairs
    )


def _non_finite(outcome: Outcome) -> int:
    return sum(int((~output.double().isfinite()).sum()) for output in outcome.outputs)
