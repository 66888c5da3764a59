"""Device memory that can be handed to another process."""

import os

import torch
from cuda.bindings import driver

from grader.devices.arena import Arena, round_up
from grader.devices.cuda.driver import checked, device_bytes, open_context

_DESCRIPTOR = driver.CUmemAllocationHandleType.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR


class CudaArena(Arena):
    def __init__(self, size: int, descriptor: int | None = None) -> None:
        """Make an arena, or attach to the one behind `descriptor`."""
        open_context()
        properties = driver.CUmemAllocationProp()
        properties.type = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
        properties.location.type = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
        properties.location.id = 0
        properties.requestedHandleTypes = _DESCRIPTOR

        minimum = driver.CUmemAllocationGranularity_flags.CU_MEM_ALLOC_GRANULARITY_MINIMUM
        page = checked(driver.cuMemGetAllocationGranularity(properties, minimum))
        self.size = round_up(size, page)

        if descriptor is None:
            self._handle = checked(driver.cuMemCreate(self.size, properties, 0))
            self.descriptor = int(checked(driver.cuMemExportToShareableHandle(self._handle, _DESCRIPTOR, 0)))
        else:
            self._handle = checked(driver.cuMemImportFromShareableHandle(descriptor, _DESCRIPTOR))
            self.descriptor = descriptor

        self._address = checked(driver.cuMemAddressReserve(self.size, 0, 0, 0))
        checked(driver.cuMemMap(self._address, self.size, 0, self._handle, 0))

        access = driver.CUmemAccessDesc()
        access.location = properties.location
        access.flags = driver.CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
        checked(driver.cuMemSetAccess(self._address, self.size, [access], 1))

        if descriptor is None:
            # These pages may have held the judge's own tensors.
            self.bytes_at(0, self.size).zero_()
            self.synchronize()

    def bytes_at(self, offset: int, size: int) -> torch.Tensor:
        return device_bytes(int(self._address) + offset, size)

    def synchronize(self) -> None:
        torch.cuda.synchronize(0)

    def make_room(self, size: int) -> None:
        """A sandbox cannot use what this process's allocator keeps."""
        if torch.cuda.mem_get_info()[0] < size:
            torch.cuda.empty_cache()

    def close(self) -> None:
        self.synchronize()
        checked(driver.cuMemUnmap(self._address, self.size))
        checked(driver.cuMemAddressFree(self._address, self.size))
        checked(driver.cuMemRelease(self._handle))
        os.close(self.descriptor)
