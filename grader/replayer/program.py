"""A recording, made ready to run."""

import ctypes
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any, Literal

import torch
from cuda.bindings import driver

from grader.devices.arena import SCRATCH_POISON
from grader.devices.cuda import checked, parameter_sizes
from grader.devices.stopwatch import Action, Stopwatch
from grader.protocol import Resources
from grader.recording import Copy, Fill, GpuCall, Recording, Step, View

_ATTRIBUTE = driver.CUfunction_attribute
_DEFAULT_SHARED_BYTES = 48 << 10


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
        self._functions = [_load(kernel.name, kernel.cubin) for kernel in recording.kernels]
        self._actions = [self._action(step) for step in recording.steps]

    def resources(self) -> tuple[Resources, ...]:
        return tuple(
            Resources(
                registers=checked(driver.cuFuncGetAttribute(_ATTRIBUTE.CU_FUNC_ATTRIBUTE_NUM_REGS, function)),
                spilled_bytes=checked(
                    driver.cuFuncGetAttribute(_ATTRIBUTE.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function)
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
        return _Launcher(self._functions[step.call.kernel], step.call, self._buffers)

    def _view(self, view: View) -> torch.Tensor:
        storage = self._buffers[view.buffer].untyped_storage()
        tensor = torch.empty(0, dtype=getattr(torch, view.dtype), device="cuda")
        return tensor.set_(storage, view.offset, view.shape, view.strides)


class _Launcher:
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
        if call.shared_bytes > _DEFAULT_SHARED_BYTES:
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


@cache
def _load(name: str, cubin: bytes) -> Any:
    module = checked(driver.cuModuleLoadData(cubin))
    return checked(driver.cuModuleGetFunction(module, name.encode()))


def _run_all(actions: Sequence[Action]) -> None:
    for action in actions:
        action()
