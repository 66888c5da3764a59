"""A built solution, loaded into this process. The structures mirror those in runtime.h."""

import ctypes
import re
import subprocess
from collections.abc import Callable, Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any, Protocol

from grader.devices.tensor_map import TensorMap
from grader.toolchains.cuda_cpp.compiler import SOURCE_NAME
from grader.toolchains.protocol import SolveError

_FAULTED = 2
_MAX_RANK = 5
_Dim3 = c_uint * 3


class Question(IntEnum):
    DEVICE_ATTRIBUTE = 0
    KERNEL_ATTRIBUTE = 1
    RESIDENT_BLOCKS = 2
    VARIABLE_ADDRESS = 3
    VARIABLE_SIZE = 4
    IS_ON_DEVICE = 5


class LaunchRequest(ctypes.Structure):
    _fields_ = (
        ("symbol", c_char_p),
        ("grid", _Dim3),
        ("block", _Dim3),
        ("cluster", _Dim3),
        *((name, c_int) for name in ("cooperative", "dependent", "carveout", "allows_large_clusters")),
        ("shared_bytes", c_size_t),
        ("allowed_shared_bytes", c_size_t),
        ("arguments", POINTER(c_void_p)),
    )


class _TensorMap(ctypes.Structure):
    _fields_ = (
        ("encoded", c_size_t),
        ("address", c_size_t),
        *((name, POINTER(c_uint64)) for name in ("sizes", "strides")),
        *((name, POINTER(c_uint)) for name in ("box", "steps")),
        *((name, c_uint) for name in ("rank", "element_type", "interleave", "swizzle", "promotion", "fill")),
    )

    def described(self) -> TensorMap:
        rank = min(self.rank, _MAX_RANK + 1)
        arrays = (
            self.sizes[:rank],
            self.strides[: rank - 1] if rank > 1 else [],
            self.box[:rank],
            self.steps[:rank],
        )
        options = self.interleave, self.swizzle, self.promotion, self.fill
        return TensorMap(self.element_type, self.address, *arrays, *options)


_Launch = CFUNCTYPE(c_int, POINTER(LaunchRequest))
_Allocate = CFUNCTYPE(c_int, POINTER(c_size_t), c_size_t)
_Release = CFUNCTYPE(c_int, c_size_t)
_Fill = CFUNCTYPE(c_int, c_size_t, c_int, c_size_t)
_Copy = CFUNCTYPE(c_int, c_size_t, c_size_t, c_size_t)
_Answer = CFUNCTYPE(c_int, POINTER(c_size_t), c_int, c_char_p, c_size_t, c_size_t)
_Encode = CFUNCTYPE(c_int, POINTER(_TensorMap))


class _Hooks(ctypes.Structure):
    _fields_ = (
        ("launch", _Launch),
        ("allocate", _Allocate),
        ("release", _Release),
        ("fill", _Fill),
        ("copy", _Copy),
        ("answer", _Answer),
        ("encode", _Encode),
        ("frames", c_size_t * 24),
        ("frame_count", c_int),
        ("fault_address", c_size_t),
    )


class Handler(Protocol):
    def launch(self, request: LaunchRequest) -> None: ...
    def allocate(self, size: int) -> int: ...
    def release(self, address: int) -> None: ...
    def fill(self, target: int, value: int, size: int) -> None: ...
    def copy(self, target: int, source: int, size: int) -> None: ...
    def answer(self, question: Question, symbol: str | None, first: int, second: int) -> int: ...
    def encode(self, tensor_map: TensorMap) -> bytes: ...
    def is_on_device(self, address: int) -> bool: ...


class Library:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._library = ctypes.CDLL(str(path))
        self._library.kernelgrade_variable_at.restype = c_char_p
        self._hooks = _Hooks()
        self._lines: dict[tuple[int, ...], int | None] = {}

    def call(self, arguments: Sequence[Any], handler: Handler) -> None:
        """Call `solve` with these ctypes values. An exception in the handler ends the call, and is raised."""
        errors: list[Exception] = []

        def hook(function: Callable[..., object]) -> Callable[..., int]:
            def guarded(*values: Any) -> int:
                try:
                    function(*values)
                except Exception as error:
                    errors.append(error)
                return len(errors)

            return guarded

        def allocate(address: Any, size: int) -> None:
            address[0] = handler.allocate(size)

        def answer(result: Any, question: int, symbol: bytes | None, first: int, second: int) -> None:
            result[0] = handler.answer(Question(question), symbol.decode() if symbol else None, first, second)

        def encode(request: Any) -> None:
            encoded = handler.encode(request.contents.described())
            ctypes.memmove(request.contents.encoded, encoded, len(encoded))

        self._hooks = _Hooks(
            _Launch(hook(lambda request: handler.launch(request.contents))),
            _Allocate(hook(allocate)),
            _Release(hook(handler.release)),
            _Fill(hook(handler.fill)),
            _Copy(hook(handler.copy)),
            _Answer(hook(answer)),
            _Encode(hook(encode)),
        )
        addresses = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        thrown = ctypes.create_string_buffer(1000)
        outcome = self._library.kernelgrade_call(
            ctypes.byref(self._hooks), addresses, thrown, c_size_t(len(thrown))
        )

        if errors:
            raise errors[0]
        if thrown.value:
            raise SolveError(f"solve threw {thrown.value.decode(errors='replace')}")
        if outcome == _FAULTED:
            raise SolveError(_segmentation_fault(self._hooks.fault_address, handler), self.line())

    def variable_at(self, address: int) -> str | None:
        """The symbol of the `__device__` or `__constant__` variable that host code sees at this address."""
        symbol: bytes | None = self._library.kernelgrade_variable_at(c_size_t(address))
        return symbol.decode() if symbol else None

    def line(self) -> int | None:
        """Where the solution made the call that is being handled."""
        offsets = tuple(self._hooks.frames[: self._hooks.frame_count])
        if offsets not in self._lines:
            command = ["addr2line", "--inlines", f"--exe={self._path}", *map(hex, offsets)]
            places = subprocess.run(command, capture_output=True, input=b"", check=False).stdout
            found = re.search(rf"\b{re.escape(SOURCE_NAME)}:([1-9]\d*)".encode(), places)
            self._lines[offsets] = int(found[1]) if found else None
        return self._lines[offsets]


def _segmentation_fault(address: int, handler: Handler) -> str:
    if handler.is_on_device(address):
        return (
            "Host code reads or writes through a device pointer. The arguments of solve and the memory from "
            "cudaMalloc lie on the GPU, where only kernels, cudaMemcpy and cudaMemset can reach them."
        )
    return f"Segmentation fault: host code touched the address {address:#x}."
