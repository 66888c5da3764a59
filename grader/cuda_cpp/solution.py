"""A CUDA C++ solution, as the runner calls it."""

import ctypes
from collections.abc import Sequence
from typing import Any

import torch

from grader.cuda_cpp.compiler import build
from grader.cuda_cpp.kernels import Kernels
from grader.cuda_cpp.library import Library
from grader.cuda_cpp.runtime import Runtime
from grader.protocol import Call, Load
from grader.runner.recorder import Recorder

_SCALAR_TYPES: dict[str, Any] = {"bool": ctypes.c_bool, "int": ctypes.c_int, "float": ctypes.c_float}


class CudaSolution:
    overflow_line = None

    def __init__(self, request: Load, capability: tuple[int, int]) -> None:
        built = build(request.source, request.cuda_parameters, capability)
        print(built.warnings, end="")

        self._request = request
        self._library = Library(built.library)
        self._kernels = Kernels(built)
        self._allocations: dict[int, torch.Tensor] = {}

    def line(self) -> int | None:
        return self._library.line()

    def call(self, request: Call, arguments: Sequence[object], recorder: Recorder) -> None:
        values = [
            ctypes.c_void_p(value.data_ptr())
            if isinstance(value, torch.Tensor)
            else _SCALAR_TYPES[parameter.type](value)
            for parameter, value in zip(
                self._request.cuda_parameters, (*arguments, *request.sizes), strict=True
            )
        ]
        runtime = Runtime(
            self._kernels,
            recorder,
            [value for value in arguments if isinstance(value, torch.Tensor)],
            self._allocations,
            self._request.torch_uses,
            benchmark=request.benchmark,
        )
        self._library.call(values, runtime)
