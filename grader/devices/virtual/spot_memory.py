"""What a launch finds in memory, as far as that can be told without running the launches before it.

A buffer's contents are known, or else they are made up. Made-up floats stand for any data. Made-up integers
do not, since real ones may be offsets or counts.
"""

import mmap
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch

from grader.devices.replay import movement, restore_variables, table_of, variable_of
from grader.devices.virtual import core
from grader.devices.virtual.layout import address_of, addresses_of
from grader.devices.virtual.module import VirtualModule
from grader.messages import MAX_KNOWN_BYTES, SpotCheck
from grader.recording.recorder import SCRATCH_POISON
from grader.recording.schema import Fill, Launch, Operator

_MAX_KNOWN_BUFFERS = 64

Known = Mapping[int, torch.Tensor]
"""The bytes of some buffers, by their numbers."""


def known_before(request: SpotCheck, modules: Sequence[VirtualModule]) -> Iterator[tuple[int, Known]]:
    """For each launch whose variables are known, its step's number and the buffers that are."""
    recording, slots = request.recording, request.slots
    known = dict(_starts(request, modules))
    inputs = {number for number, slot in enumerate(slots) if slot.role == "in"}
    in_tables = {pointer.buffer for each in recording.scratch for pointer in each.pointers}
    declared = {number for number, each in enumerate(recording.scratch, len(slots)) if each.variable}
    spoilt = {code for code, module in enumerate(modules) if _variable_bytes(module) > MAX_KNOWN_BYTES}

    for number, step in enumerate(recording.steps):
        if isinstance(step, Launch):
            code = recording.kernels[step.kernel].code
            if code not in spoilt and declared <= known.keys():
                yield number, dict(known)
            spoilt |= {code} if modules[code].variables else set()
            changed = in_tables | {pointer.buffer for pointer in step.pointers}
        elif isinstance(step, Operator):
            changed = set(known)
        elif step.target.buffer in known and (isinstance(step, Fill) or step.source.buffer in known):
            known[step.target.buffer] = known[step.target.buffer].clone()
            movement(step, known)()
            continue
        else:
            changed = {step.target.buffer}
        known = {buffer: contents for buffer, contents in known.items() if buffer not in changed - inputs}


def _starts(request: SpotCheck, modules: Sequence[VirtualModule]) -> Iterator[tuple[int, torch.Tensor]]:
    def poisoned(size: int) -> torch.Tensor:
        return torch.full((size,), SCRATCH_POISON, dtype=torch.uint8)

    for number, slot in enumerate(request.slots):
        if slot.name in request.integers:
            yield number, torch.frombuffer(bytearray(request.integers[slot.name]), dtype=torch.uint8)
        elif slot.role == "out" and slot.size <= MAX_KNOWN_BYTES:
            yield number, poisoned(slot.size)

    addresses = addresses_of(request.slots, request.recording, modules)
    for number, each in enumerate(request.recording.scratch[:_MAX_KNOWN_BUFFERS], len(request.slots)):
        if (table := table_of(each, addresses)) is not None:
            yield number, table
        elif each.size <= MAX_KNOWN_BYTES:
            yield number, variable_of(each, modules).clone() if each.variable else poisoned(each.size)


def _variable_bytes(module: VirtualModule) -> int:
    return sum(map(len, module.variables.values()))


class SpotMemory:
    """For one run. With `on_zeros`, those take the place of made-up values."""

    def __init__(
        self, request: SpotCheck, modules: Sequence[VirtualModule], known: Known, *, on_zeros: bool
    ) -> None:
        restore_variables(modules)
        self._variables = [memory for module in modules for memory in module.variables.values()]
        sizes = [(slot.size, getattr(torch, slot.dtype).is_floating_point) for slot in request.slots]
        for number, each in enumerate(request.recording.scratch, len(request.slots)):
            # A variable's module has a region for it, so this one only keeps the numbers right.
            sizes.append((0 if each.variable else each.size, each.holds_floats))
            if each.variable:
                variable_of(each, modules).copy_(known[number])

        self._buffers = [
            _Buffer(size, holds_floats, known.get(number), on_zeros)
            for number, (size, holds_floats) in enumerate(sizes)
        ]
        self.regions = [each.region(address_of(number)) for number, each in enumerate(self._buffers)]

    @property
    def has_given_made_up_integers(self) -> bool:
        return any(each.has_given_made_up_integers for each in self._buffers)

    def results(self) -> list[torch.Tensor]:
        """All that the run may have stored."""
        return [*(each.reached() for each in self._buffers), *map(torch.clone, self._variables)]


class _Buffer:
    """Only the pages that are reached take memory."""

    def __init__(self, size: int, holds_floats: bool, contents: torch.Tensor | None, on_zeros: bool) -> None:
        self._size = size
        self._holds_floats = holds_floats
        self._is_made_up = contents is None and not on_zeros
        self._flags = np.zeros(size // core.PAGE_BYTES + 1, np.uint8)

        # Shared, since the sandbox's limit counts private memory that was never touched.
        memory = mmap.mmap(-1, len(self._flags) * core.PAGE_BYTES, mmap.MAP_SHARED)
        if contents is not None:
            memory.write(contents[:size].numpy().tobytes())
        self._pages = np.frombuffer(memory, np.uint8).reshape(-1, core.PAGE_BYTES)

    def region(self, address: int) -> core.Region:
        flags = self._flags.ctypes.data if self._is_made_up else None
        return core.Region(address, self._size, self._pages.ctypes.data, made_pages=flags)

    @property
    def has_given_made_up_integers(self) -> bool:
        return not self._holds_floats and bool((self._flags & core.PAGE_LOADED).any())

    def reached(self) -> torch.Tensor:
        pages = self._pages[self._flags.nonzero()] if self._is_made_up else self._pages.copy()
        return torch.from_numpy(pages).flatten()
