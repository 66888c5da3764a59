"""Compile for a GPU without one, and say in the learner's terms what the compiler refused."""

import importlib
import os
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDABackend
from triton.backends.nvidia.driver import CudaUtils
from triton.compiler.errors import CompilationError
from triton.runtime.cache import triton_key
from triton.runtime.errors import OutOfResources

from grader.protocol import PretendedGpu
from grader.triton_bridge.launch_stub import share_one_stub

_WARP_SIZE = 32
_MAX_WARPS = 32


def warm_up(gpu: bool) -> None:
    """Fill Triton's in-memory caches from trusted code. Starts neither CUDA nor a thread."""
    # Triton would import this, and all of Gluon with it, at each sandbox's first kernel.
    importlib.import_module("triton.compiler.code_generator")
    triton_key()
    CUDABackend(_target(PretendedGpu())).hash()

    if gpu:
        # Triton builds this helper with gcc, and builds it again whenever it is constructed.
        with tempfile.TemporaryDirectory() as cache:
            os.environ["TRITON_CACHE_DIR"] = cache
            CudaUtils()
            share_one_stub()
        CudaUtils.__init__ = lambda self: None


def _target(gpu: PretendedGpu) -> Any:
    return GPUTarget("cuda", gpu.capability, _WARP_SIZE)


class _PretendedDriver:
    """As much of a driver as compiling, and a learner's questions about the device, need."""

    def __init__(self, gpu: PretendedGpu) -> None:
        self._target = _target(gpu)
        properties = {
            "max_shared_mem": gpu.shared_bytes,
            "max_num_regs": 65536,
            "multiprocessor_count": gpu.multiprocessors,
            "warpSize": _WARP_SIZE,
        }
        self.utils = SimpleNamespace(get_device_properties=lambda device: properties)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int | None = None) -> int:
        return 0

    def get_current_target(self) -> Any:
        return self._target

    def get_active_torch_device(self) -> torch.device:
        return torch.device("cuda", 0)


def pretend_gpu(gpu: PretendedGpu) -> None:
    triton.runtime.driver.set_active(_PretendedDriver(gpu))


class PretendedKernel:
    """A compiled kernel as if loaded. Triton's softmax tutorial sizes its grid by one, and launches it."""

    n_regs, n_spills = 32, 0

    def __init__(self, kernel: Any, launch: Callable[[Any, tuple[Any, ...]], None]) -> None:
        self._kernel = kernel
        self._launch = launch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._kernel, name)

    def __getitem__(self, grid: Any) -> Callable[..., None]:
        return lambda *arguments, stream=None: self._launch(grid, arguments)

    def _init_handles(self) -> None:
        """There is no device to load it on."""


def check_resources(kernel: Any, gpu: PretendedGpu) -> None:
    """Refuse what a GPU would refuse to load."""
    if kernel.metadata.shared > gpu.shared_bytes:
        raise OutOfResources(kernel.metadata.shared, gpu.shared_bytes, "shared memory")
    if kernel.metadata.num_warps > _MAX_WARPS:
        raise OutOfResources(kernel.metadata.num_warps * _WARP_SIZE, _MAX_WARPS * _WARP_SIZE, "threads")


@dataclass(frozen=True)
class Refusal:
    message: str
    line: int | None = None


def compile_refusal(error: BaseException, source: str) -> Refusal | None:
    """Return None unless `error` came from the compiler."""
    if not isinstance(error, CompilationError):
        compiling = any(frame.name == "_do_compile" for frame in traceback.extract_tb(error.__traceback__))
        return Refusal(str(error)) if compiling or isinstance(error, OutOfResources) else None

    # Each call between kernels adds an error to the chain. The last says why, and the last that lies in the
    # learner's source says where.
    message, line = "", None
    link: BaseException | None = error
    while link is not None:
        if isinstance(link, CompilationError):
            message, line = link.error_message or message, _line_in(source, link) or line
        else:
            message = f"{type(link).__name__}: {link}"
        link = link.__cause__
    return Refusal(message or "Triton cannot compile this.", line)


def _line_in(source: str, error: Any) -> int | None:
    """The error holds the text of its function, and a line within that."""
    function = [line.strip() for line in (error.src or "").rstrip().split("\n")]
    lines = [line.strip() for line in source.split("\n")]
    for start in reversed(range(len(lines))):
        if error.src and lines[start : start + len(function)] == function:
            return start + int(getattr(error.node, "lineno", 1))
    return None
