"""A kernel's launch as data: finding the addresses in its parameters, and launching it again."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import torch
from cuda.bindings import driver

from grader.devices.cuda import checked, parameter_sizes
from grader.recording import GpuCall, Pointer

DEFAULT_SHARED_BYTES = 48 << 10

_ATTRIBUTE = driver.CUfunction_attribute


def find_pointers(
    parameters: Sequence[bytes],
    storages: Sequence[torch.UntypedStorage],
    number_of: Callable[[torch.UntypedStorage], int],
) -> Iterator[Pointer]:
    """Find the addresses, also those inside a tensor descriptor or a struct."""
    spans = [(storage.data_ptr(), storage.nbytes(), storage) for storage in storages]

    # An address just past a buffer belongs to it only if no other buffer starts there.
    spans += [(start, size + 1, storage) for start, size, storage in spans if size]

    for number, parameter in enumerate(parameters):
        for position in range(0, len(parameter) - 7, 8):
            word = int.from_bytes(parameter[position : position + 8], "little")
            for start, size, storage in spans:
                if start <= word < start + size:
                    buffer = number_of(storage)
                    yield Pointer(parameter=number, position=position, buffer=buffer, offset=word - start)
                    break


@cache
def load_function(symbol: str, cubin: bytes) -> Any:
    return checked(driver.cuModuleGetFunction(_load_module(cubin), symbol.encode()))


@cache
def _load_module(cubin: bytes) -> Any:
    """Once for all of a cubin's kernels, which may share its global variables."""
    return checked(driver.cuModuleLoadData(cubin))


class KernelLaunch:
    """Launches on torch's current stream, with the call's pointers moved into `buffers`."""

    def __init__(self, function: Any, call: GpuCall, buffers: Sequence[torch.Tensor]) -> None:
        # The driver reads as many bytes as the cubin declares, whatever was recorded.
        if [len(parameter) for parameter in call.parameters] != parameter_sizes(function):
            raise ValueError("the recorded parameters are not the kernel's")

        self._function = function
        self._values = [
            ctypes.create_string_buffer(parameter, len(parameter)) for parameter in call.parameters
        ]
        for pointer in call.pointers:
            address = ctypes.c_uint64.from_buffer(self._values[pointer.parameter], pointer.position)
            address.value = buffers[pointer.buffer].data_ptr() + pointer.offset

        self._addresses = (ctypes.c_void_p * len(self._values))(*map(ctypes.addressof, self._values))
        self._config = _configure(call)

        limit = _ATTRIBUTE.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        if call.shared_bytes > checked(driver.cuFuncGetAttribute(limit, function)):
            checked(driver.cuFuncSetAttribute(function, limit, call.shared_bytes))
        if call.shared_bytes > DEFAULT_SHARED_BYTES:
            checked(driver.cuFuncSetCacheConfig(function, driver.CUfunc_cache.CU_FUNC_CACHE_PREFER_SHARED))

    def __call__(self) -> None:
        self._config.hStream = torch.cuda.current_stream().cuda_stream
        checked(driver.cuLaunchKernelEx(self._config, self._function, ctypes.addressof(self._addresses), 0))


def _configure(call: GpuCall) -> Any:
    attributes = []
    if call.cooperative:
        cooperative = driver.CUlaunchAttribute()
        cooperative.id = driver.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_COOPERATIVE
        cooperative.value.cooperative = 1
        attributes.append(cooperative)
    if call.cluster > 1:
        cluster = driver.CUlaunchAttribute()
        cluster.id = driver.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
        cluster.value.clusterDim.x, cluster.value.clusterDim.y, cluster.value.clusterDim.z = (
            call.cluster,
            1,
            1,
        )
        attributes.append(cluster)

    config = driver.CUlaunchConfig()
    config.gridDimX, config.gridDimY, config.gridDimZ = call.grid
    config.blockDimX, config.blockDimY, config.blockDimZ = call.block
    config.sharedMemBytes = call.shared_bytes
    config.attrs = attributes
    config.numAttrs = len(attributes)
    return config
