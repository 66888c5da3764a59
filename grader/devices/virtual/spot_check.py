"""A few blocks of a recording that is too large to run, checked for faults that no data could excuse.

Each block runs alone, on made-up values that exist only where it reaches. A right kernel may go astray on
those, as when it takes one for an index. So a fault counts only if the very same happens on zeros.
"""

import math
import mmap
from contextlib import suppress

import numpy as np
import torch

from grader.devices.replay import configuration_of, variable_of
from grader.devices.virtual import core
from grader.devices.virtual.core import Trouble
from grader.devices.virtual.findings import as_error
from grader.devices.virtual.layout import address_of, addresses_of, labels_of
from grader.devices.virtual.module import VirtualModule
from grader.devices.virtual.suspicions import Outcome, RacingLoads, drops_racing_loads
from grader.messages import GpuProperties, SpotCheck
from grader.recording.schema import Launch

# Of processor time: to look at all the blocks, and for each further run of one that shows a fault.
_MILLISECONDS, _MILLISECONDS_TO_CONFIRM = 300, 2000
_MAX_LAUNCHES = 10
_MADE_UP_BYTE = 0x3B


def spot_check(request: SpotCheck, properties: GpuProperties) -> None:
    """Raises `DeviceError` for the first fault."""
    recording = request.recording
    steps = {
        (step.kernel, step.configuration.grid): (number, step)
        for number, step in enumerate(recording.steps)
        if isinstance(step, Launch)
    }

    # Running a block changes variables, so these modules serve nothing else.
    modules = [VirtualModule(code.ptx, properties) for code in recording.code]
    spots = [
        (number, _Spot(request, modules, launch, cluster))
        for number, launch in list(steps.values())[:_MAX_LAUNCHES]
        for cluster in _clusters_of(launch)
    ]
    for number, spot in spots:
        # The host may refuse even the addresses for so much memory.
        with suppress(_Unfinished, OSError):
            if finding := spot.fault(_MILLISECONDS // len(spots)):
                raise as_error(finding, labels_of(request.slots, recording), number, spot.launch.line)


def _clusters_of(launch: Launch) -> list[int]:
    """Counted from 1. The first and the last are at the tensors' edges, and one between may be at none."""
    count = math.prod(launch.configuration.grid) // math.prod(launch.configuration.cluster)
    return sorted({1, math.ceil(count * 0.618), count} - {0})


class _Unfinished(Exception):
    """A run that was to confirm a fault has run out of time, or waits for another block."""


class _Spot:
    """One cluster of one launch."""

    def __init__(
        self, request: SpotCheck, modules: list[VirtualModule], launch: Launch, cluster: int
    ) -> None:
        self._request = request
        self._modules = modules
        self.launch = launch
        self._cluster = cluster

    def fault(self, milliseconds: int) -> core.Finding | None:
        found = self._run(milliseconds, on_zeros=False)[0].failure
        if found is None or not _can_count(found):
            return None

        # A store that changes nothing is no race, and on zeros few change anything.
        made_up, blank = (
            self._run(_MILLISECONDS_TO_CONFIRM, on_zeros, ignores_values=True)[0].failure
            for on_zeros in (False, True)
        )
        if not (made_up and blank and _place(made_up) == _place(blank)):
            return None
        if _lines(made_up) != _lines(found):
            return None

        first = Outcome(as_error(found), [], [], {})
        return None if drops_racing_loads(first, self._rerun) else found

    def _rerun(self, spoiled: RacingLoads | None = None, **options: int) -> Outcome:
        watch = core.Watch(spoiled=core.List.of(spoiled[0])) if spoiled else None
        report, buffers = self._run(_MILLISECONDS_TO_CONFIRM, on_zeros=False, watch=watch, **options)
        if report.failure and report.failure.trouble in (Trouble.OUT_OF_TIME, Trouble.DEADLOCK):
            raise _Unfinished

        failure = as_error(report.failure) if report.failure else None
        return Outcome(failure, [], [each.reached() for each in buffers], {0: report.racing_loads})

    def _run(
        self, milliseconds: int, on_zeros: bool, watch: core.Watch | None = None, **options: int
    ) -> tuple[core.Report, list["_Buffer"]]:
        recording, slots = self._request.recording, self._request.slots
        declared = [variable_of(each, self._modules) for each in recording.scratch if each.variable]
        for memory in (*declared, *(each for module in self._modules for each in module.variables.values())):
            memory.fill_(0 if on_zeros else _MADE_UP_BYTE)

        # A variable's module has a region for it, so here it only keeps the numbers right.
        buffers = [_Buffer(slot.size, self._request.indices.get(slot.name)) for slot in slots]
        buffers += (_Buffer(0 if each.variable else each.size) for each in recording.scratch)
        regions = [each.region(address_of(number), on_zeros) for number, each in enumerate(buffers)]
        kernel = recording.kernels[self.launch.kernel]
        configuration = configuration_of(self.launch, addresses_of(slots, recording, self._modules))
        options |= {"checked": True, "lone_cluster": self._cluster, "milliseconds": milliseconds}
        return self._modules[kernel.code].run(
            kernel.symbol, configuration, regions, watch, **options
        ), buffers


def _can_count(found: core.Finding) -> bool:
    """Two stores may come from threads that real data never lets both store, as with the largest value."""
    if found.trouble == Trouble.RACE:
        return found.region == core.SHARED_REGION and core.LOAD in (found.party.access, found.other.access)
    return found.trouble in (Trouble.OUT_OF_BOUNDS, Trouble.MISSED_BARRIER)


def _lines(found: core.Finding) -> tuple[int, ...]:
    return found.trouble, found.region, found.party.line, found.other.line


def _place(found: core.Finding) -> tuple[int, ...]:
    return *_lines(found), found.offset, found.party.thread, found.other.thread


class _Buffer:
    """Only the pages that are reached take memory."""

    def __init__(self, size: int, contents: bytes | None = None) -> None:
        self._size = size
        self._is_given = contents is not None
        self._made = np.zeros(size // core.PAGE_BYTES + 1, np.uint8)

        # Shared, since the sandbox's limit counts private memory that was never touched.
        memory = mmap.mmap(-1, len(self._made) * core.PAGE_BYTES, mmap.MAP_SHARED)
        memory.write(contents or b"")
        self._pages = np.frombuffer(memory, np.uint8).reshape(-1, core.PAGE_BYTES)

    def region(self, address: int, on_zeros: bool) -> core.Region:
        made = None if on_zeros or self._is_given else self._made.ctypes.data
        return core.Region(address, self._size, self._pages.ctypes.data, made_pages=made)

    def reached(self) -> torch.Tensor:
        return torch.from_numpy(self._pages[self._made.nonzero()]).flatten()
