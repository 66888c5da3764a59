"""A recording, made ready to run."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import torch
from cuda.bindings import driver

from grader.devices.arena import SCRATCH_POISON
from grader.devices.cuda import checked
from grader.devices.launch import KernelLaunch, load_function
from grader.devices.stopwatch import Action, Stopwatch
from grader.protocol import Resources
from grader.recording import Copy, Fill, Recording, Step, View

_ATTRIBUTE = driver.CUfunction_attribute


class Program:
    def __init__(self, recording: Recording, arguments: Sequence[torch.Tensor]) -> None:
        scratch = [torch.empty(buffer.size, dtype=torch.uint8, device="cuda") for buffer in recording.scratch]
        self._buffers = [*arguments, *scratch]
        self._starts = [
            (
                buffer,
                torch.frombuffer(bytearray(start.contents), dtype=torch.uint8).cuda()
                if start.contents
                else None,
            )
            for buffer, start in zip(scratch, recording.scratch, strict=True)
        ]
        self._functions = [
            load_function(kernel.symbol or kernel.name, kernel.cubin) for kernel in recording.kernels
        ]
        self._actions = [self._action(step) for step in recording.steps]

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

    def run(self, clock: Literal["off", "whole", "steps"]) -> tuple[float, ...]:
        """Run from a fresh scratch, so that no replay can use another's work."""
        for buffer, contents in self._starts:
            if contents is None:
                buffer.fill_(SCRATCH_POISON)
            else:
                buffer.copy_(contents)

        if clock == "whole":
            return self._whole.measure()

        if clock == "steps":
            # The last action is empty, and so measures the events themselves.
            *times, overhead = self._steps.measure()
            return tuple(max(time - overhead, 0.0) for time in times)

        _run_all(self._actions)
        torch.cuda.synchronize()
        return ()

    @cached_property
    def _whole(self) -> Stopwatch:
        return Stopwatch([lambda: _run_all(self._actions)])

    @cached_property
    def _steps(self) -> Stopwatch:
        return Stopwatch([*self._actions, lambda: None])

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


def _run_all(actions: Sequence[Action]) -> None:
    for action in actions:
        action()
