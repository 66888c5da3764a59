"""A recording's steps as actions on the GPU."""

from collections.abc import Collection, Sequence
from functools import partial

import torch

from grader.devices.cuda.driver import device_bytes
from grader.devices.cuda.launch import CudaModule
from grader.devices.operators import Adopt, operate
from grader.devices.protocol import Action
from grader.devices.replay import configuration_of, movement
from grader.recording.schema import Launch, Operator, Recording


def bind_step(
    recording: Recording,
    number: int,
    modules: Sequence[CudaModule],
    buffers: Sequence[torch.Tensor],
    addresses: Sequence[int],
    adopt: Adopt | None = None,
) -> Action:
    step = recording.steps[number]
    if isinstance(step, Operator):
        return partial(operate, step, buffers, adopt)
    if not isinstance(step, Launch):
        return movement(step, buffers)

    kernel, configuration = recording.kernels[step.kernel], configuration_of(step, addresses)
    if number == 0:
        # It must not start during the flush, before the clock.
        configuration = configuration.model_copy(update={"dependent": False})
    return modules[kernel.code].bind(kernel.symbol, configuration)


class AdoptingSteps:
    """For one graph, in which torch's operators allocate their own results, and no copy of them is timed.

    Such a result stands in for its buffer, so each step is bound only when its turn comes. In a graph it lies
    at the same address in every run.
    """

    def __init__(
        self,
        recording: Recording,
        modules: Sequence[CudaModule],
        buffers: Sequence[torch.Tensor],
        outputs: Collection[int],
    ) -> None:
        self._recording = recording
        self._modules = modules
        self._homes = buffers
        self._outputs = outputs

        # A table's addresses and a variable's are settled before the first step.
        first = len(buffers) - len(recording.scratch)
        scratch = {number for number, each in enumerate(recording.scratch, first) if not each.variable}
        in_tables = {pointer.buffer for each in recording.scratch for pointer in each.pointers}
        self._movable = {*outputs, *scratch} - in_tables

    @property
    def actions(self) -> list[Action]:
        return [partial(self._run, number) for number in range(len(self._recording.steps))]

    def deliver(self) -> None:
        """After each run, and off the clock: put the outputs where the judge reads them."""
        for number in self._outputs:
            if (home := self._homes[number]).data_ptr() != self._addresses[number]:
                home.copy_(device_bytes(self._addresses[number], len(home)))
        torch.cuda.synchronize()

    def _run(self, number: int) -> None:
        if number == 0:
            self._buffers = list(self._homes)
            self._addresses = [buffer.data_ptr() for buffer in self._homes]

        bind_step(self._recording, number, self._modules, self._buffers, self._addresses, self._adopt)()

        # The graph keeps the memory reserved, and the next graph can now use it too.
        if number == len(self._recording.steps) - 1:
            self._buffers = []

    def _adopt(self, number: int, memory: torch.Tensor) -> bool:
        if number in self._movable:
            self._buffers[number], self._addresses[number] = memory, memory.data_ptr()
        return number in self._movable
