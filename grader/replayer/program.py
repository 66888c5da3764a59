"""A recording, made ready to run."""

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from cuda.bindings import driver

from grader.devices.arena import SCRATCH_POISON, Arena, round_up
from grader.devices.cuda import checked, device_bytes
from grader.devices.launch import KernelLaunch, load_function
from grader.devices.stopwatch import Action, Stopwatch
from grader.protocol import MAX_SHIFT_BYTES, Clock, Resources, Slot
from grader.recording import Copy, Fill, Recording, Step, View

_ATTRIBUTE = driver.CUfunction_attribute
_ALIGNMENT = 512


class Program:
    def __init__(self, recording: Recording, arena: Arena, slots: Sequence[Slot]) -> None:
        self._recording = recording
        self._arena = arena
        self._slots = slots

        sizes = (round_up(scratch.size, _ALIGNMENT) for scratch in recording.scratch)
        *self._scratch_offsets, self._scratch_bytes = itertools.accumulate(sizes, initial=0)
        self._scratch = torch.empty(self._scratch_bytes + MAX_SHIFT_BYTES, dtype=torch.uint8, device="cuda")
        self._tables = {
            offset: torch.frombuffer(bytearray(scratch.contents), dtype=torch.uint8).cuda()
            for offset, scratch in zip(self._scratch_offsets, recording.scratch, strict=True)
            if scratch.contents
        }

        self._functions = [
            load_function(kernel.symbol or kernel.name, kernel.cubin) for kernel in recording.kernels
        ]
        self._placements: dict[int, _Placement] = {}

    def resources(self) -> tuple[Resources, ...]:
        return tuple(
            Resources(
                registers=checked(driver.cuFuncGetAttribute(_ATTRIBUTE.CU_FUNC_ATTRIBUTE_NUM_REGS, function)),
                spilled_bytes=checked(
                    driver.cuFuncGetAttribute(_ATTRIBUTE.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function)
                ),
                static_shared_bytes=checked(
                    driver.cuFuncGetAttribute(_ATTRIBUTE.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function)
                ),
            )
            for function in self._functions
        )

    def run(self, clock: Clock, shift: int) -> tuple[float, ...]:
        """Run from a fresh scratch, so that no replay can use another's work."""
        scratch = self._scratch[shift : shift + self._scratch_bytes].fill_(SCRATCH_POISON)
        for offset, table in self._tables.items():
            scratch[offset : offset + len(table)].copy_(table)

        return self._placement(shift).run(clock)

    def make_ready(self, clock: Clock, shift: int) -> None:
        self._placement(shift).stopwatch(clock)

    def _placement(self, shift: int) -> "_Placement":
        if shift not in self._placements:
            self._placements[shift] = _Placement(self._recording.steps, self._functions, self._buffers(shift))
        return self._placements[shift]

    def _buffers(self, shift: int) -> list[torch.Tensor]:
        start = self._scratch.data_ptr() + shift
        return [
            *(self._arena.bytes_at(slot.offset + shift, slot.size) for slot in self._slots),
            *(
                device_bytes(start + offset, scratch.size)
                for offset, scratch in zip(self._scratch_offsets, self._recording.scratch, strict=True)
            ),
        ]


class _Placement:
    """The steps, bound to one set of addresses."""

    def __init__(
        self, steps: Sequence[Step], functions: Sequence[Any], buffers: Sequence[torch.Tensor]
    ) -> None:
        self._functions = functions
        self._buffers = buffers
        self._actions = [self._action(step) for step in steps]
        self._stopwatches: dict[Clock, Stopwatch] = {}

    def run(self, clock: Clock) -> tuple[float, ...]:
        if clock == "whole":
            return self.stopwatch(clock).measure()

        if clock == "steps":
            *times, overhead = self.stopwatch(clock).measure()
            return tuple(max(time - overhead, 0.0) for time in times)

        self._run_all()
        torch.cuda.synchronize()
        return ()

    def stopwatch(self, clock: Clock) -> Stopwatch:
        if clock not in self._stopwatches:
            # After the steps comes an empty action, which measures the events themselves.
            actions = [*self._actions, lambda: None] if clock == "steps" else [self._run_all]
            self._stopwatches[clock] = Stopwatch(actions)
        return self._stopwatches[clock]

    def _run_all(self) -> None:
        for action in self._actions:
            action()

    def _action(self, step: Step) -> Action:
        if isinstance(step, Fill):
            target = self._view(step.target)
            value = float(step.value) if target.is_floating_point() else int(step.value)
            return lambda: target.fill_(value)

        if isinstance(step, Copy):
            source, target = self._view(step.source), self._view(step.target)
            return lambda: target.copy_(source)

        assert step.call is not None
        return KernelLaunch(self._functions[step.call.kernel], step.call, self._buffers)

    def _view(self, view: View) -> torch.Tensor:
        storage = self._buffers[view.buffer].untyped_storage()
        tensor = torch.empty(0, dtype=getattr(torch, view.dtype), device="cuda")
        return tensor.set_(storage, view.offset, view.shape, view.strides)
