"""The GPU, as a runner or a replayer uses it."""

import contextlib
import ctypes
from contextlib import AbstractContextManager
from functools import cached_property

import torch
from cuda.bindings import driver

from grader.devices.arena import Arena
from grader.devices.cuda.arena import CudaArena
from grader.devices.cuda.driver import attribute, checked
from grader.devices.cuda.fences import Fences
from grader.devices.cuda.launch import CudaModule, load_module
from grader.devices.cuda.program import CudaProgram
from grader.devices.cuda.stopwatch import Clock
from grader.devices.protocol import Action
from grader.devices.tensor_map import TensorMap
from grader.messages import Attach, DeviceChoice, Prepare
from grader.recording.recorder import SCRATCH_POISON

# Up to this version the driver sets a bit in a small tensor's map that makes copies reach beyond it.
_LAST_FAULTY_DRIVER = 13010
_SMALL_TENSOR_BYTES = 128 << 10
_FAULTY_BYTE, _FAULTY_BIT = 10, 1 << 5


class CudaDevice:
    torch_device = torch.device("cuda")

    def __init__(self, choice: DeviceChoice) -> None:
        """Makes the context, and loads the kernel that poisons scratch, as torch would on its first use."""
        self.properties = choice.properties
        self._choice = choice
        self._fences = Fences()
        torch.empty(1 << 10, dtype=torch.uint8, device="cuda").fill_(SCRATCH_POISON)
        torch.cuda.synchronize()
        self.reaches_host_memory = bool(
            attribute(driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)
        )

    def attach(self, request: Attach, descriptor: int) -> Arena:
        # torch then refuses early, with a clear error. The judge enforces the limit on its own.
        total = torch.cuda.get_device_properties(0).total_memory
        torch.cuda.set_per_process_memory_fraction(min(1.0, request.gpu_memory_bytes / total))
        return CudaArena(request.arena_bytes, descriptor)

    def load(self, ptx: bytes, cubin: bytes) -> CudaModule:
        return load_module(cubin)

    def program(self, request: Prepare, arena: Arena) -> CudaProgram:
        return CudaProgram(request, arena, self._clock, self._fences)

    def synchronize(self) -> None:
        checked(driver.cuCtxSynchronize())

    def measure(self, action: Action) -> float:
        return self._clock.bracketed(self._clock.capture([action]))

    def timing(self) -> AbstractContextManager[object]:
        return self._clock.traced()

    @cached_property
    def _clock(self) -> Clock:
        return Clock(self._choice.clock)

    def encode(self, tensor_map: TensorMap) -> bytes:
        status, encoded = driver.cuTensorMapEncodeTiled(
            driver.CUtensorMapDataType(tensor_map.element_type),
            len(tensor_map.sizes),
            tensor_map.address,
            [driver.cuuint64_t(size) for size in tensor_map.sizes],
            [driver.cuuint64_t(stride) for stride in (*tensor_map.strides, 0)],
            [driver.cuuint32_t(size) for size in tensor_map.box],
            [driver.cuuint32_t(step) for step in tensor_map.steps],
            driver.CUtensorMapInterleave(tensor_map.interleave),
            driver.CUtensorMapSwizzle(tensor_map.swizzle),
            driver.CUtensorMapL2promotion(tensor_map.promotion),
            driver.CUtensorMapFloatOOBfill(tensor_map.fill),
        )
        if status != driver.CUresult.CUDA_SUCCESS:
            raise ValueError(tensor_map.fault() or "the driver refuses it")

        data = bytearray(ctypes.string_at(encoded.getPtr(), 128))
        is_faulty = checked(driver.cuDriverGetVersion()) <= _LAST_FAULTY_DRIVER
        if is_faulty and tensor_map.extent_bytes <= _SMALL_TENSOR_BYTES:
            data[_FAULTY_BYTE] &= ~_FAULTY_BIT
        return bytes(data)

    def attribute(self, number: int) -> int:
        return attribute(driver.CUdevice_attribute(number))

    def as_torch_cuda(self) -> AbstractContextManager[object]:
        return contextlib.nullcontext()

    def holds(self, tensor: torch.Tensor) -> bool:
        return tensor.is_cuda or tensor.is_pinned()

    def opaque_address(self, storage: torch.UntypedStorage) -> int:
        return storage.data_ptr()
