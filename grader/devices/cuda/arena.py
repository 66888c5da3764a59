"""Device memory that can be handed to another process."""

import os
from contextlib import ExitStack

import torch
from cuda.bindings import driver

from grader.devices.arena import Arena, round_up
from grader.devices.cuda.driver import checked, device_bytes, open_context
from grader.devices.cuda.mapping import DESCRIPTOR, allocation, mapped, page_bytes, reserved


class CudaArena(Arena):
    def __init__(self, size: int, descriptor: int | None = None) -> None:
        """Make an arena, or attach to the one behind `descriptor`."""
        open_context()
        self.size = round_up(size, page_bytes())

        with ExitStack() as resources:
            handle = resources.enter_context(allocation(self.size, descriptor))
            self._address = resources.enter_context(reserved(self.size))
            resources.enter_context(mapped(handle, self._address, self.size))

            if descriptor is None:
                # These pages may have held the judge's own tensors.
                self.bytes_at(0, self.size).zero_()
                self.synchronize()
                descriptor = int(checked(driver.cuMemExportToShareableHandle(handle, DESCRIPTOR, 0)))

            self.descriptor = descriptor
            resources.callback(os.close, descriptor)
            self._resources = resources.pop_all()

    def bytes_at(self, offset: int, size: int) -> torch.Tensor:
        return device_bytes(self._address + offset, size)

    def synchronize(self) -> None:
        torch.cuda.synchronize(0)

    def make_room(self, size: int) -> None:
        """A sandbox cannot use what this process's allocator keeps."""
        if torch.cuda.mem_get_info()[0] < size:
            torch.cuda.empty_cache()

    def close(self) -> None:
        with self._resources:
            self.synchronize()
