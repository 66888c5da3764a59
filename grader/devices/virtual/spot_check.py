"""A few blocks of a recording that is too large to run, checked for faults that do not come from its data.

Each block runs alone, and most of its values are made up. A right kernel may go astray on those, as when it
expects them sorted. So a fault counts only if the block has read no made-up integer, and the very same
happens on zeros.
"""

import itertools
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from grader.devices.replay import configuration_of
from grader.devices.virtual import core
from grader.devices.virtual.core import Trouble
from grader.devices.virtual.findings import as_error
from grader.devices.virtual.layout import addresses_of, labels_of
from grader.devices.virtual.module import VirtualModule
from grader.devices.virtual.spot_memory import Known, SpotMemory, known_before
from grader.devices.virtual.suspicions import Outcome, RacingLoads, drops_racing_loads
from grader.messages import GpuProperties, SpotCheck
from grader.recording.schema import Launch

# Of processor time: for the first look at all the blocks, and for all that follows from faults.
_SECONDS_TO_LOOK, _SECONDS_TO_CONFIRM = 0.3, 5
_MAX_LAUNCHES = 10
_SPOTS = (1, 2, 3)


def spot_check(request: SpotCheck, properties: GpuProperties) -> None:
    """Raises `DeviceError` for the first fault."""
    recording, deadline = request.recording, time.process_time() + _SECONDS_TO_LOOK + _SECONDS_TO_CONFIRM
    modules = [VirtualModule(code.ptx, properties) for code in recording.code]
    chosen = _chosen_launches(request)
    seconds = _SECONDS_TO_LOOK / (len(chosen) * len(_SPOTS) or 1)

    for (number, known), spot in itertools.product(
        (each for each in known_before(request, modules) if each[0] in chosen), _SPOTS
    ):
        # The host may refuse even the addresses for so much memory.
        with suppress(_Inconclusive, OSError):
            launch = chosen[number]
            if found := _Spot(request, modules, launch, known, spot, deadline).fault(seconds):
                raise as_error(found, labels_of(request.slots, recording), number, launch.line)


def _chosen_launches(request: SpotCheck) -> dict[int, Launch]:
    """By their steps' numbers: of each kernel and grid the first, and then the last."""
    steps = enumerate(request.recording.steps)
    launches = [(number, step) for number, step in steps if isinstance(step, Launch)]
    firsts, lasts = (
        {(step.kernel, step.configuration.grid): (number, step) for number, step in order}
        for order in (reversed(launches), launches)
    )
    chosen = dict([*sorted(firsts.values(), key=lambda each: each[0]), *lasts.values()])
    return dict(itertools.islice(chosen.items(), _MAX_LAUNCHES))


class _Inconclusive(Exception):
    """What a run shows may come from the way in which it was made."""


@dataclass(frozen=True)
class _Spot:
    request: SpotCheck
    modules: Sequence[VirtualModule]
    launch: Launch
    known: Known
    spot: int
    deadline: float

    def fault(self, seconds: float) -> core.Finding | None:
        found = self._run(seconds)[0].failure
        if found is None or not _can_count(found):
            return None

        # A store that changes nothing is no race, and on zeros few change anything.
        made_up, on_zeros = (
            self._run(4 * seconds, on_zeros=each, ignores_values=True)[0].failure for each in (False, True)
        )
        if not (made_up and on_zeros and _place(made_up) == _place(on_zeros)):
            return None
        if _lines(made_up) != _lines(found):
            return None

        def rerun(spoiled: RacingLoads | None = None, **options: int) -> Outcome:
            watch = core.Watch(spoiled=core.List.of(spoiled[0])) if spoiled else None
            report, memory = self._run(_SECONDS_TO_CONFIRM, watch, False, **options)
            if not report.failure:
                return Outcome(None, [], memory.results(), {0: report.racing_loads})

            is_cut_off = report.failure.trouble == Trouble.OUT_OF_TIME
            if is_cut_off or not (spoiled or _place(report.failure) == _place(found)):
                raise _Inconclusive
            return Outcome(as_error(report.failure), [], memory.results(), {})

        return None if drops_racing_loads(Outcome(as_error(found), [], [], {}), rerun) else found

    def _run(
        self, seconds: float, watch: core.Watch | None = None, on_zeros: bool = False, **options: int
    ) -> tuple[core.Report, SpotMemory]:
        milliseconds = int(1000 * min(seconds, self.deadline - time.process_time()))
        if milliseconds <= 0:
            raise _Inconclusive

        recording, slots = self.request.recording, self.request.slots
        kernel = recording.kernels[self.launch.kernel]
        configuration = configuration_of(self.launch, addresses_of(slots, recording, self.modules))
        memory = SpotMemory(self.request, self.modules, self.known, on_zeros=on_zeros)

        options |= {"checked": True, "spot": self.spot, "milliseconds": milliseconds}
        report = self.modules[kernel.code].run(kernel.symbol, configuration, memory.regions, watch, **options)
        if memory.has_given_made_up_integers:
            raise _Inconclusive
        return report, memory


def _can_count(found: core.Finding) -> bool:
    """Two stores may come from threads that real data never lets both store, as with the largest value."""
    if found.trouble == Trouble.RACE:
        return found.region == core.SHARED_REGION and core.LOAD in (found.party.access, found.other.access)
    return found.trouble in (Trouble.OUT_OF_BOUNDS, Trouble.MISSED_BARRIER)


def _lines(found: core.Finding) -> tuple[int, ...]:
    return found.trouble, found.region, found.party.line, found.other.line


def _place(found: core.Finding) -> tuple[int, ...]:
    return *_lines(found), found.offset, found.party.thread, found.other.thread
