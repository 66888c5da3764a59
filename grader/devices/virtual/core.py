"""The compiled core, from the sources in core/. The structures mirror interface.cpp and its headers.

Trust boundary: the core reads and runs the learner's PTX, so it is loaded for use in sandboxes alone.
"""

import ctypes
import weakref
from collections.abc import Iterator, Sequence
from ctypes import POINTER, byref, c_char, c_char_p, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any, Self

from grader.counters import Counter, Counts

LIBRARY = Path(__file__).with_name("libcore.so")

Trouble = IntEnum(
    "Trouble",
    "NONE MALFORMED UNSUPPORTED OUT_OF_MEMORY BAD_LAUNCH OUT_OF_BOUNDS MISALIGNED RACE OPERAND_CHANGED "
    "MISSED_BARRIER DEADLOCK ASSERTION ILLEGAL_INSTRUCTION UNWRITTEN_READ NON_FINITE EARLY_ACCESS "
    "LANE_RACE OUT_OF_TIME",
    start=0,
)

NO_REGION, SHARED_REGION, LOCAL_REGION, VARIABLE_REGION = -1, -2, -3, -4
EVERY_LINE = -1
LOAD = 0
PAGE_BYTES, PAGE_LOADED = 4096, 2

# The party is a torch operator, which the finding's detail names.
NO_THREAD = -1

Dim3 = c_uint32 * 3


class Party(ctypes.Structure):
    _fields_ = (("line", c_int32), ("block", Dim3), ("thread", c_int32), ("access", c_int32))


class Finding(ctypes.Structure):
    _fields_ = (
        ("trouble", c_int32),
        ("party", Party),
        ("other", Party),
        ("region", c_int32),
        ("size", c_int32),
        ("offset", c_int64),
        ("extent", c_int64),
        ("detail", c_char * 400),
    )


class Settings(ctypes.Structure):
    _fields_ = (
        *((name, Dim3) for name in ("grid", "block", "cluster")),
        *((name, c_uint32) for name in ("shared_bytes", "cooperative", "multiprocessors")),
        *((name, c_uint32) for name in ("shared_bytes_per_block", "checked", "reversed", "watches_floats")),
        ("replaced", c_int32),
        ("replaced_line", c_int32),
        *((name, c_uint32) for name in ("filler", "spoils_loads", "doubts_loads", "sampled", "sample_seed")),
        *((name, c_uint32) for name in ("milliseconds", "ignores_values", "spot")),
    )


class Region(ctypes.Structure):
    _fields_ = (
        ("address", c_uint64),
        ("size", c_uint64),
        ("bytes", c_void_p),
        ("states", c_void_p),
        ("can_race", c_uint32),
        ("element_bytes", c_uint32),
        ("before_predecessor", c_void_p),
        ("made_pages", c_void_p),
    )


class List(ctypes.Structure):
    _fields_ = (("items", c_void_p), ("count", c_uint64))

    @classmethod
    def of(cls, array: "ctypes.Array[Any]") -> Self:
        """`cast` keeps the array alive."""
        return cls(ctypes.cast(array, c_void_p), len(array))

    def copied(self, kind: Any) -> Any:
        return (kind * self.count).from_buffer_copy(
            ctypes.string_at(self.items, self.count * ctypes.sizeof(kind))
        )


class TalliedInput(ctypes.Structure):
    _fields_ = (("last_element", c_uint32), ("most_read", c_uint32))


class Origins(ctypes.Structure):
    _fields_ = (("bytes", c_void_p), ("elements", c_void_p))


class RacingLoad(ctypes.Structure):
    _fields_ = (
        ("stretch", c_uint64),
        *((name, c_uint32) for name in ("offset", "size", "lanes")),
        ("line", c_int32),
    )


class Watch(ctypes.Structure):
    _fields_ = (
        *((name, c_uint32) for name in ("counts", "forgives_strays")),
        *((name, List) for name in ("drawn_blocks", "tallied", "origins", "spoiled")),
    )


class Span(ctypes.Structure):
    _fields_ = (
        ("block", c_uint64),
        *((name, c_int32) for name in ("buffer", "access")),
        *((name, c_int64) for name in ("first", "length", "stride", "count")),
    )


class Description(ctypes.Structure):
    _fields_ = (
        ("parameter_count", c_uint32),
        ("parameter_sizes", c_uint32 * 4096),
        *((name, c_uint32) for name in ("static_shared_bytes", "local_bytes", "max_threads")),
        ("cluster", Dim3),
    )


class _Report(ctypes.Structure):
    _fields_ = (
        ("suspicion_count", c_uint32),
        ("suspicions", Finding * 64),
        *((name, List) for name in ("printed", "lines", "spans", "racing_loads")),
    )


@dataclass(frozen=True)
class Report:
    """Of one launch."""

    failure: Finding | None
    suspicions: list[Finding]
    printed: bytes
    lines: dict[int, Counts]
    spans: list[Span]
    racing_loads: "ctypes.Array[RacingLoad]"


class CoreError(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.detail.decode(errors="replace"))
        self.finding = finding


@cache
def library() -> ctypes.CDLL:
    core = ctypes.CDLL(str(LIBRARY))
    core.kg_load.argtypes = (c_char_p, c_uint64, c_char_p, POINTER(Finding))
    core.kg_load.restype = core.kg_variable.restype = c_void_p
    return core


class Ptx:
    """A parsed module, with its variables. Raises `CoreError`."""

    def __init__(self, text: bytes, source_stem: str) -> None:
        finding = Finding()
        self._handle = c_void_p(library().kg_load(text, len(text), source_stem.encode(), finding))
        _raise_if_any(finding)
        weakref.finalize(self, library().kg_unload, self._handle)

    def variables(self) -> Iterator[tuple[str, int, int, bool]]:
        """Each one's name, address and size, and whether it is in constant memory."""
        name, name_size, size, is_constant, number = c_void_p(), c_uint64(), c_uint64(), c_uint64(), 0
        details = [byref(each) for each in (name, name_size, size, is_constant)]
        while address := library().kg_variable(self._handle, number, *details):
            yield ctypes.string_at(name, name_size.value).decode(), address, size.value, bool(is_constant)
            number += 1

    def describe(self, symbol: str) -> Description:
        description, finding = Description(), Finding()
        library().kg_describe(self._handle, symbol.encode(), byref(description), byref(finding))
        _raise_if_any(finding)
        return description

    def resident_blocks(self, symbol: str, settings: Settings) -> int:
        finding = Finding()
        blocks: int = library().kg_resident_blocks(
            self._handle, symbol.encode(), *map(byref, (settings, finding))
        )
        _raise_if_any(finding)
        return blocks

    def launch(
        self,
        symbol: str,
        settings: Settings,
        parameters: bytes,
        regions: Sequence[Region],
        watch: Watch | None = None,
    ) -> Report:
        """`parameters` must be as long as `describe` says."""
        report, finding, table = _Report(), Finding(), (Region * len(regions))(*regions)
        library().kg_launch(
            *(self._handle, symbol.encode(), byref(settings), parameters),
            *(table, len(regions), byref(watch or Watch()), byref(report), byref(finding)),
        )
        return Report(
            failure=finding if finding.trouble else None,
            suspicions=report.suspicions[: report.suspicion_count],
            printed=ctypes.string_at(report.printed.items, report.printed.count),
            lines={
                line: {counter: count for counter, count in zip(Counter, counts, strict=True) if count}
                for line, *counts in report.lines.copied(c_uint64 * (1 + len(Counter)))
            },
            spans=list(report.spans.copied(Span)),
            racing_loads=report.racing_loads.copied(RacingLoad),
        )


def _raise_if_any(finding: Finding) -> None:
    if finding.trouble:
        raise CoreError(finding)
