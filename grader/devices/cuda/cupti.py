"""CUPTI's activity records: when each kernel, copy and fill of this process began and ended on the GPU.

NVIDIA's Python binding needs another libcupti than the one that torch has loaded, so this calls that one.
"""

import ctypes
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import dropwhile
from typing import Any

import torch

from grader.devices.laps import Span

_KINDS = _MEMCPY, _MEMSET, _CONCURRENT_KERNEL = 1, 2, 10
_FLUSH_FORCED = 1
_BUFFER_BYTES = 1 << 20

# Every version of these three records has its kind, its start and its end here, and a kernel's its name.
_KIND_AND_TIMES = struct.Struct("I12x2Q")
_NAME_OFFSET = 104

_size = ctypes.c_size_t
_Requested = ctypes.CFUNCTYPE(None, *map(ctypes.POINTER, (ctypes.c_void_p, _size, _size)))
_Completed = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint32, ctypes.c_void_p, _size, _size)


class Tracer:
    def __init__(self) -> None:
        self._library = ctypes.CDLL(f"libcupti.so.{str(torch.version.cuda).partition('.')[0]}")
        self._buffers: dict[int, object] = {}
        self._spans: list[tuple[Span, bytes]] = []
        self._callbacks = _Requested(self._lend), _Completed(self._read)
        self._call("cuptiActivityRegisterCallbacks", *self._callbacks)

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """In here, every launch of this process is slower on the host."""
        for kind in _KINDS:
            self._call("cuptiActivityEnable", kind)
        try:
            yield
        finally:
            for kind in _KINDS:
                self._call("cuptiActivityDisable", kind)

    def take(self, since: str) -> list[Span]:
        """In order, from the first kernel of that name after the last call. The GPU must be idle.

        A call costs two milliseconds, most of them in the next launch.
        """
        self._call("cuptiActivityFlushAll", _FLUSH_FORCED)
        spans, self._spans = sorted(self._spans), []
        return [span for span, _ in dropwhile(lambda each: each[1] != since.encode(), spans)]

    def _lend(self, address: Any, size: Any, most_records: Any) -> None:
        buffer = (ctypes.c_uint64 * (_BUFFER_BYTES // 8))()
        self._buffers[ctypes.addressof(buffer)] = buffer
        address[0], size[0], most_records[0] = ctypes.addressof(buffer), _BUFFER_BYTES, 0

    def _read(self, _context: int, _stream: int, address: int, _size_bytes: int, valid_bytes: int) -> None:
        record = ctypes.c_void_p()
        buffer = ctypes.c_void_p(address), _size(valid_bytes)
        while self._library.cuptiActivityGetNextRecord(*buffer, ctypes.byref(record)) == 0:
            address_of_name = (record.value or 0) + _NAME_OFFSET
            kind, start, end = _KIND_AND_TIMES.unpack(ctypes.string_at(record, _KIND_AND_TIMES.size))
            name = ctypes.c_char_p.from_address(address_of_name).value if kind == _CONCURRENT_KERNEL else None
            self._spans.append((Span(start, end), name or b""))
        del self._buffers[address]

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, name)(*arguments):
            text = ctypes.c_char_p()
            self._library.cuptiGetResultString(status, ctypes.byref(text))
            raise RuntimeError(f"CUPTI cannot trace this GPU: {(text.value or b'').decode()}")


@cache
def tracer() -> Tracer:
    return Tracer()
