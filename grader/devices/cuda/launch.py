"""A cubin on the GPU, and launches of its kernels."""

import ctypes
import math
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any

import torch
from cuda.bindings import driver

from grader.devices.cuda.cubin import Symbols, symbols_of
from grader.devices.cuda.driver import checked, current_stream, device_bytes
from grader.devices.protocol import KernelInfo
from grader.messages import Resources
from grader.recording.schema import Configuration

_DEFAULT_SHARED_BYTES = 48 << 10
_PORTABLE_CLUSTER = 8
_ATTRIBUTE = driver.CUfunction_attribute
_LAUNCH_ATTRIBUTE = driver.CUlaunchAttributeID


class CudaModule:
    def __init__(self, cubin: bytes) -> None:
        self._cubin = cubin
        self._handle = checked(driver.cuModuleLoadData(cubin))
        self._function = cache(
            lambda symbol: checked(driver.cuModuleGetFunction(self._handle, symbol.encode()))
        )
        self._kernels: dict[str, KernelInfo] = {}

    @cached_property
    def variables(self) -> dict[str, torch.Tensor]:
        return {symbol: self.variable(symbol) for symbol in self._symbols.variables}

    @property
    def heap_bytes(self) -> int:
        if not self._symbols.calls_malloc:
            return 0
        return int(checked(driver.cuCtxGetLimit(driver.CUlimit.CU_LIMIT_MALLOC_HEAP_SIZE)))

    @cached_property
    def _symbols(self) -> Symbols:
        return symbols_of(self._cubin)

    def kernel(self, symbol: str) -> KernelInfo:
        if symbol not in self._kernels:
            self._kernels[symbol] = _describe(self._function(symbol))
        return self._kernels[symbol]

    def variable(self, symbol: str) -> torch.Tensor:
        address, size = checked(driver.cuModuleGetGlobal(self._handle, symbol.encode()))
        return device_bytes(int(address), size)

    def resident_blocks(self, symbol: str, threads: int, shared_bytes: int) -> int:
        function = self._function(symbol)
        _allow_shared_bytes(function, shared_bytes)
        return int(
            checked(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(function, threads, shared_bytes))
        )

    def launch(
        self, symbol: str, configuration: Configuration, storages: Iterable[torch.UntypedStorage]
    ) -> None:
        self.bind(symbol, configuration)()

    def bind(self, symbol: str, configuration: Configuration) -> "KernelLaunch":
        # The driver reads as many bytes as the cubin declares, whatever was recorded.
        if tuple(map(len, configuration.parameters)) != self.kernel(symbol).parameter_sizes:
            raise ValueError("the recorded parameters are not the kernel's")
        return KernelLaunch(self._function(symbol), configuration)


@cache
def load_module(cubin: bytes) -> CudaModule:
    """Once for all of a cubin's kernels, which may share its variables."""
    return CudaModule(cubin)


class KernelLaunch:
    """Launches on torch's current stream."""

    def __init__(self, function: Any, configuration: Configuration) -> None:
        self._function = function
        self._values = [ctypes.create_string_buffer(value, len(value)) for value in configuration.parameters]
        self._addresses = (ctypes.c_void_p * len(self._values))(*map(ctypes.addressof, self._values))
        self._config = _configure(configuration)

        _allow_shared_bytes(function, configuration.shared_bytes)
        if math.prod(configuration.cluster) > _PORTABLE_CLUSTER:
            _set(function, _ATTRIBUTE.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)
        if configuration.carveout is not None:
            _set(
                function,
                _ATTRIBUTE.CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                configuration.carveout,
            )
        elif configuration.shared_bytes > _DEFAULT_SHARED_BYTES:
            checked(driver.cuFuncSetCacheConfig(function, driver.CUfunc_cache.CU_FUNC_CACHE_PREFER_SHARED))

    def __call__(self) -> None:
        self._config.hStream = current_stream()
        checked(driver.cuLaunchKernelEx(self._config, self._function, ctypes.addressof(self._addresses), 0))


def _get(function: Any, attribute: Any) -> int:
    return int(checked(driver.cuFuncGetAttribute(attribute, function)))


def _set(function: Any, attribute: Any, value: int) -> None:
    checked(driver.cuFuncSetAttribute(function, attribute, value))


def _allow_shared_bytes(function: Any, size: int) -> None:
    if size > _get(function, _ATTRIBUTE.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES):
        _set(function, _ATTRIBUTE.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, size)


def _describe(function: Any) -> KernelInfo:
    sizes: list[int] = []
    while (info := driver.cuFuncGetParamInfo(function, len(sizes)))[0] == driver.CUresult.CUDA_SUCCESS:
        sizes.append(info[2])

    resources = Resources(
        registers=_get(function, _ATTRIBUTE.CU_FUNC_ATTRIBUTE_NUM_REGS),
        spilled_bytes=_get(function, _ATTRIBUTE.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
        static_shared_bytes=_get(function, _ATTRIBUTE.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
    )
    return KernelInfo(
        tuple(sizes), _get(function, _ATTRIBUTE.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), resources
    )


def _configure(configuration: Configuration) -> Any:
    attributes = []

    def value_of(identity: Any) -> Any:
        attributes.append(driver.CUlaunchAttribute())
        attributes[-1].id = identity
        return attributes[-1].value

    if configuration.cooperative:
        value_of(_LAUNCH_ATTRIBUTE.CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1
    if configuration.dependent:
        overlap = value_of(_LAUNCH_ATTRIBUTE.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        overlap.programmaticStreamSerializationAllowed = 1
    if configuration.cluster != (1, 1, 1):
        size = value_of(_LAUNCH_ATTRIBUTE.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim
        size.x, size.y, size.z = configuration.cluster

    config = driver.CUlaunchConfig()
    config.gridDimX, config.gridDimY, config.gridDimZ = configuration.grid
    config.blockDimX, config.blockDimY, config.blockDimZ = configuration.block
    config.sharedMemBytes = configuration.shared_bytes
    config.attrs = attributes
    config.numAttrs = len(attributes)
    return config
