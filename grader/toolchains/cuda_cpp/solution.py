"""A CUDA C++ solution, as the runner calls it."""

import ctypes
from collections.abc import Sequence
from typing import Any

import torch

from grader.devices.protocol import SandboxDevice
from grader.messages import Call, Compiling, Load
from grader.recording.recorder import Recorder
from grader.recording.schema import Code
from grader.toolchains.cuda_cpp.compiler import build
from grader.toolchains.cuda_cpp.library import Library
from grader.toolchains.cuda_cpp.memory import DeviceMemory
from grader.toolchains.cuda_cpp.runtime import Runtime
from grader.toolchains.protocol import Fetch

_SCALAR_TYPES: dict[str, Any] = {
    "bool": ctypes.c_bool,
    "int": ctypes.c_int,
    "float": ctypes.c_float,
    "int64_t": ctypes.c_int64,
}


class CudaSolution:
    def __init__(self, request: Load, device: SandboxDevice, fetch: Fetch) -> None:
        fetch(Compiling(what="the source"))
        built = build(request.source, request.cuda_parameters, device.properties)
        fetch(Compiling(what=None))
        print(built.warnings, end="")

        self._request = request
        self._device = device
        self._code = Code(ptx=built.ptx)
        self._module = device.load(built.ptx, built.cubin)
        self._memory = DeviceMemory(device)
        self._library = Library(built.library)

    def line(self) -> int | None:
        return self._library.line()

    def address_of(self, storage: torch.UntypedStorage) -> int:
        return self._device.opaque_address(storage)

    def call(self, request: Call, arguments: Sequence[object], recorder: Recorder) -> None:
        self._memory.arguments = [value for value in arguments if isinstance(value, torch.Tensor)]
        named, sizes = dict(zip(self._request.parameters, arguments, strict=True)), iter(request.sizes)
        values = []
        for parameter in self._request.cuda_parameters:
            is_argument = parameter.value in named and not parameter.choices
            value = named[parameter.value] if is_argument else next(sizes)
            if isinstance(value, torch.Tensor):
                start = int(value.storage_offset()) * value.itemsize
                values.append(ctypes.c_void_p(self._memory.address_of(value) + start))
            else:
                values.append(_SCALAR_TYPES[parameter.type](value))

        uses, variable_at = self._request.torch_uses, self._library.variable_at
        runtime = Runtime(self._device, self._code, self._module, self._memory, recorder, uses, variable_at)
        self._library.call(values, runtime)
