"""Device memory that can be handed to another process, through the CUDA driver."""

import os
from typing import Any

import torch
from cuda.bindings import driver

from grader.devices.arena import SCRATCH_POISON, Arena, round_up

_DESCRIPTOR = driver.CUmemAllocationHandleType.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR


class CudaError(RuntimeError):
    pass


def checked(returned: tuple[Any, ...]) -> Any:
    """Unpack what a driver call returns: a status, then its values."""
    status, *values = returned
    if status == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        raise torch.OutOfMemoryError("CUDA out of memory")
    if status != driver.CUresult.CUDA_SUCCESS:
        raise CudaError(f"CUDA error: {driver.cuGetErrorString(status)[1].decode()}")
    return values[0] if len(values) == 1 else values


def parameter_sizes(function: Any) -> list[int]:
    sizes: list[int] = []
    while (info := driver.cuFuncGetParamInfo(function, len(sizes)))[0] == driver.CUresult.CUDA_SUCCESS:
        sizes.append(info[2])
    return sizes


def open_context() -> None:
    """Make torch's context current on this thread, which the driver's calls need."""
    torch.cuda.synchronize()


def warm_context() -> None:
    """Also load the kernel that poisons scratch, which torch would do on its first use."""
    torch.empty(1 << 10, dtype=torch.uint8, device="cuda").fill_(SCRATCH_POISON)
    torch.cuda.synchronize()


def limit_memory(limit_bytes: int) -> None:
    """Make torch refuse early, with a clear error. The judge enforces the limit on its own."""
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(min(1.0, limit_bytes / total))


def device_bytes(address: int, size: int) -> torch.Tensor:
    """A uint8 tensor with a storage of its own, on memory that someone else keeps."""
    tensor = torch.empty(0, dtype=torch.uint8, device="cuda")
    if size == 0:
        return tensor

    # The public way, as_tensor with __cuda_array_interface__, leaks the address and the shape on every call.
    return tensor.set_(torch._C._construct_storage_from_data_pointer(address, tensor.device, size))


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
        torch.cuda.synchronize()

    def close(self) -> None:
        self.synchronize()
        checked(driver.cuMemUnmap(self._address, self.size))
        checked(driver.cuMemAddressFree(self._address, self.size))
        checked(driver.cuMemRelease(self._handle))
        os.close(self.descriptor)
