"""A recording, made ready to run on the GPU."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

import torch

from grader.devices.arena import Arena
from grader.devices.cuda.driver import device_bytes
from grader.devices.cuda.fences import Fences
from grader.devices.cuda.launch import CudaModule, load_module
from grader.devices.cuda.steps import AdoptingSteps, bind_step
from grader.devices.cuda.stopwatch import Clock, Course, Pool
from grader.devices.protocol import Action
from grader.devices.replay import (
    restore_variables,
    scratch_layout,
    table_of,
    variable_of,
)
from grader.messages import MAX_SHIFT_BYTES, Lap, Prepare, Replay, Replayed
from grader.recording.recorder import SCRATCH_POISON
from grader.recording.schema import Operator, Recording


class CudaProgram:
    def __init__(self, request: Prepare, arena: Arena, clock: Clock, fences: Fences) -> None:
        self._clock = clock
        self._fences = fences
        self._recording = request.recording
        self._slots = request.slots
        self._arena = arena
        self.modules = [load_module(cubin) for cubin in request.cubins]

        self._offsets, self._scratch_bytes = scratch_layout(request.recording)
        self._scratch = torch.empty(self._scratch_bytes + MAX_SHIFT_BYTES, dtype=torch.uint8, device="cuda")
        self._placements: dict[int, _Placement] = {}

        # The graphs take turns, so one pool serves the operators of them all.
        has_operators = any(isinstance(step, Operator) for step in request.recording.steps)
        self._pool = torch.cuda.graph_pool_handle() if has_operators else None
        self._needs_rehearsal = has_operators

    def run(self, request: Replay) -> Replayed:
        if not request.timed:
            unfenced = request.fenced and not self._has_run_fenced()
            self._fresh(request.shift).run()
            return Replayed(unfenced=unfenced)

        if self._needs_rehearsal:
            self._rehearse(request.shift)
        return Replayed(lap=self._fresh(request.shift).lap())

    def steps(self) -> tuple[Sequence[torch.Tensor], Sequence[Action]]:
        placement = self._fresh(0)
        return placement.scratch, placement.actions

    def anticipate(self, request: Replay) -> None:
        if request.next_shift is not None:
            _ = self._placement(request.next_shift).course

    def _has_run_fenced(self) -> bool:
        with suppress(torch.OutOfMemoryError):
            return self._fences.check(self._recording, self.modules, self._fresh(0).buffers)
        return False

    def _rehearse(self, shift: int) -> None:
        """cuBLAS and cuDNN set themselves up on their first call, which a graph cannot hold."""
        changing = [
            self._arena.bytes_at(slot.offset + shift, slot.size) for slot in self._slots if slot.role != "in"
        ]
        before = [memory.clone() for memory in changing]
        self._fresh(shift).run()
        for memory in reversed(changing):
            memory.copy_(before.pop())

        # A graph cannot use what torch has cached outside it.
        torch.cuda.empty_cache()
        self._needs_rehearsal = False

    def _fresh(self, shift: int) -> "_Placement":
        restore_variables(self.modules)
        self._scratch[shift : shift + self._scratch_bytes].fill_(SCRATCH_POISON)

        placement = self._placement(shift)
        for buffer, table in placement.starts:
            buffer.copy_(table)
        return placement

    def _placement(self, shift: int) -> "_Placement":
        if shift not in self._placements:
            start = self._scratch.data_ptr() + shift
            arguments = [self._arena.bytes_at(slot.offset + shift, slot.size) for slot in self._slots]
            scratch = [
                variable_of(each, self.modules) if each.variable else device_bytes(start + offset, each.size)
                for offset, each in zip(self._offsets, self._recording.scratch, strict=True)
            ]
            outputs = [number for number, slot in enumerate(self._slots) if slot.role == "out"]
            self._placements[shift] = _Placement(
                self._recording, self.modules, arguments, scratch, outputs, self._clock, self._pool
            )
        return self._placements[shift]


class _Placement:
    """The steps, bound to one set of addresses."""

    def __init__(
        self,
        recording: Recording,
        modules: Sequence[CudaModule],
        arguments: Sequence[torch.Tensor],
        scratch: Sequence[torch.Tensor],
        outputs: Collection[int],
        clock: Clock,
        pool: Pool | None,
    ) -> None:
        self.buffers = buffers = [*arguments, *scratch]
        addresses = [buffer.data_ptr() for buffer in buffers]
        self._clock = clock
        self._pool = pool
        self.scratch = scratch
        self.starts = [
            (buffer, table)
            for buffer, each in zip(scratch, recording.scratch, strict=True)
            if (table := table_of(each, addresses)) is not None
        ]

        self.actions: list[Action] = [
            bind_step(recording, number, modules, buffers, addresses)
            for number in range(len(recording.steps))
        ]
        self._adopting = AdoptingSteps(recording, modules, buffers, outputs) if pool else None

    def run(self) -> None:
        for action in self.actions:
            action()
        torch.cuda.synchronize()

    def lap(self) -> Lap:
        lap = self._clock.lap(self.course)
        if self._adopting:
            self._adopting.deliver()
        return lap

    @cached_property
    def course(self) -> Course:
        return self._clock.capture(self._adopting.actions if self._adopting else self.actions, self._pool)
