"""The one clock, for submissions and baselines alike. docs/timing.md gives the method.

Trust boundary: CUPTI keeps its timestamps in memory that the timed kernels can write. So two kernels of ours
bracket them, and no time is less than the bracket allows. The first seals its timestamp with a key that is
gone before a timed kernel starts, and the second runs after the last has ended.
"""

import ctypes
import itertools
import secrets
import statistics
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch
from cuda.bindings import driver

from grader.devices.cuda.cupti import tracer
from grader.devices.cuda.driver import checked, current_stream
from grader.devices.cuda.launch import KernelLaunch, load_module
from grader.devices.laps import Span, lap_of, unsealed
from grader.devices.protocol import Action
from grader.messages import Lap
from grader.recording.schema import Configuration

_EVICT = "kernelgrade_evict"
_EVICTING_THREADS, _EVICTING_BLOCKS, _SECTOR_BYTES = 256, 1024, 32
_CALIBRATIONS = 7

# The bracket's own time varies this much with what is inside it.
_SLACK_MICROSECONDS = 0.15

Pool = torch.cuda._POOL_HANDLE
"""Memory for what torch allocates in a graph. Graphs that never run at once can share it."""


def compile_clock() -> bytes:
    """The cubin of clock.ptx. The judge makes it once, since that takes a tenth of a second."""
    ptx = Path(__file__).with_name("clock.ptx").read_bytes() + b"\0"
    linker = checked(driver.cuLinkCreate(0, [], []))
    try:
        kind = driver.CUjitInputType.CU_JIT_INPUT_PTX
        checked(driver.cuLinkAddData(linker, kind, ptx, len(ptx), b"clock", 0, [], []))
        address, size = checked(driver.cuLinkComplete(linker))
        return ctypes.string_at(int(address), size)
    finally:
        checked(driver.cuLinkDestroy(linker))


class Clock:
    def __init__(self, cubin: bytes) -> None:
        cache_bytes = torch.cuda.get_device_properties(0).L2_cache_size
        self._zeros = torch.zeros(max(2 * cache_bytes, 128 << 20), dtype=torch.uint8, device="cuda")
        self._stamps = torch.zeros(3, dtype=torch.int64, device="cuda")
        self._on_host = torch.zeros(3, dtype=torch.int64, pin_memory=True)
        self._module = load_module(cubin)

        stride = _EVICTING_BLOCKS * _EVICTING_THREADS * _SECTOR_BYTES
        sweep = self._zeros.data_ptr(), len(self._zeros), stride
        self._evict = self._kernel(_EVICT, *sweep, blocks=_EVICTING_BLOCKS, threads=_EVICTING_THREADS)
        self._start = self._kernel("start", self._stamps.data_ptr())
        self._stop = self._kernel("stop", self._stamps.data_ptr())

    @contextmanager
    def traced(self) -> Iterator[None]:
        """`lap` works in here. The first entry must come before any kernel of a submission."""
        with tracer().tracing():
            # A lap that failed has left its records.
            tracer().take(since=_EVICT)
            _ = self._bracket_microseconds
            yield

    def capture(self, actions: Sequence[Action], pool: Pool | None = None) -> "Course":
        return Course([self._evict, self._start], actions, [self._stop], pool)

    def bracketed(self, course: "Course") -> float:
        """Run it once. The microseconds include the bracket's own, which are below one."""
        key = secrets.randbits(64) | 1, secrets.randbits(64)

        # A copy from ordinary memory would leave the key in the driver's buffers, which kernels can read.
        words = self._on_host.numpy().view(np.uint64)
        words[:2] = key
        self._stamps.copy_(self._on_host)
        words[:] = 0

        course.graph.replay()
        self._on_host.copy_(self._stamps)
        return unsealed(key, *words.tolist()) / 1000

    def lap(self, course: "Course") -> Lap:
        bracketed, spans = self._traced_run(course)
        return lap_of(spans, course.node_counts, bracketed - self._bracket_microseconds - _SLACK_MICROSECONDS)

    def _traced_run(self, course: "Course") -> tuple[float, list[Span]]:
        bracketed = self.bracketed(course)

        # Two kernels of ours come before the steps, and one kernel and a copy after them.
        return bracketed, tracer().take(since=_EVICT)[2:-2]

    @cached_property
    def _bracket_microseconds(self) -> float:
        course, excesses = self.capture([self._kernel("idle")]), []
        for _ in range(_CALIBRATIONS):
            bracketed, spans = self._traced_run(course)
            if len(spans) != 1:
                raise RuntimeError("CUPTI gives no times on this GPU. Is a profiler attached?")
            excesses.append(bracketed - (spans[0].end - spans[0].start) / 1000)
        return statistics.median(excesses)

    def _kernel(self, symbol: str, *words: int, blocks: int = 1, threads: int = 1) -> KernelLaunch:
        parameters = tuple(struct.pack("Q", word) for word in words)
        shape = Configuration(
            grid=(blocks, 1, 1), block=(threads, 1, 1), shared_bytes=0, parameters=parameters
        )
        return self._module.bind(symbol, shape)


class Course:
    """A CUDA graph. The GPU runs it without the host, so neither Python nor launching is measured."""

    def __init__(
        self, before: Sequence[Action], timed: Sequence[Action], after: Sequence[Action], pool: Pool | None
    ) -> None:
        self.graph = torch.cuda.CUDAGraph()
        totals = []
        with torch.cuda.stream(_capturing_stream()):
            self.graph.capture_begin(pool, capture_error_mode="thread_local")
            try:
                for action in (*before, *timed, *after):
                    totals.append(_captured_nodes())
                    action()
            finally:
                self.graph.capture_end()

        counts = [later - earlier for earlier, later in itertools.pairwise(totals)]
        self.node_counts = counts[len(before) :][: len(timed)]

        # Otherwise the first run would be half a microsecond slower than the rest.
        checked(driver.cuGraphUpload(self.graph.raw_cuda_graph_exec(), 0))
        torch.cuda.synchronize()


@cache
def _capturing_stream() -> torch.cuda.Stream:
    """Always the same, since torch reuses memory, and cuBLAS its workspace, only within a stream."""
    return torch.cuda.Stream()


def _captured_nodes() -> int:
    _status, _id, graph, *_ = checked(driver.cuStreamGetCaptureInfo(current_stream()))
    return int(checked(driver.cuGraphGetNodes(graph))[1])
