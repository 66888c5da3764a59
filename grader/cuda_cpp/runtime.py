"""What a solution's calls of the CUDA runtime do: each is recorded as a step, and carried out at once."""

import ctypes
import math
from collections.abc import Sequence

import torch

from grader.cuda_cpp.kernels import Kernels
from grader.cuda_cpp.library import LaunchRequest
from grader.devices.cuda import CudaError
from grader.devices.launch import DEFAULT_SHARED_BYTES, find_pointers
from grader.problems.spec import TorchUse
from grader.recording import MAX_GRID, MAX_THREADS, GpuCall
from grader.runner.failures import SolveError
from grader.runner.recorder import Recorder

_MAX_BLOCK_DEPTH = 64


class Runtime:
    """Serves one call of `solve`."""

    def __init__(
        self,
        kernels: Kernels,
        recorder: Recorder,
        arguments: Sequence[torch.Tensor],
        allocations: dict[int, torch.Tensor],
        allowed: Sequence[TorchUse],
        *,
        benchmark: bool,
    ) -> None:
        """`allocations` outlives the call, since a solution may keep its scratch in a static variable."""
        self._kernels = kernels
        self._recorder = recorder
        self._arguments = [tensor.reshape(-1).view(torch.uint8) for tensor in arguments]
        self._allocations = allocations
        self._allowed = allowed
        self._benchmark = benchmark
        self._device = arguments[0].device

    def launch(self, request: LaunchRequest) -> None:
        if fault := _launch_fault(request):
            raise self._error(fault)

        symbol = request.symbol.decode()
        kernel = self._kernels.describe(symbol, with_listing=self._benchmark)
        sizes = self._kernels.parameter_sizes(symbol)
        parameters = [ctypes.string_at(request.arguments[number], size) for number, size in enumerate(sizes)]
        storages = [memory.untyped_storage() for memory in self._memories()]

        call = GpuCall(
            kernel=self._recorder.kernel(kernel),
            grid=tuple(request.grid),
            block=tuple(request.block),
            shared_bytes=request.shared_bytes,
            cluster=request.cluster[0],
            cooperative=bool(request.cooperative),
            parameters=tuple(parameters),
            pointers=tuple(find_pointers(parameters, storages, self._recorder.buffer)),
        )
        self._recorder.launching(kernel.name, (), call, lambda: self._kernels.run(symbol, call))
        try:
            self._kernels.run(symbol, call)
        except CudaError as error:
            raise self._error(f"{kernel.name} failed with a {error}.") from None

    def allocate(self, size: int) -> int:
        if size >= 1 << 48:
            raise self._error(
                f"cudaMalloc was asked for {size} bytes. Look for a negative or overflowed size."
            )

        memory = torch.empty(size, dtype=torch.uint8, device=self._device)
        self._recorder.allocated(memory, poison=True)
        self._allocations[memory.data_ptr()] = memory
        return memory.data_ptr()

    def release(self, address: int) -> None:
        if self._allocations.pop(address, None) is None and address != 0:
            raise self._error(
                "cudaFree was given a pointer that is not from cudaMalloc, or is already freed."
            )

    def fill(self, target: int, value: int, size: int) -> None:
        if size == 0:
            return

        memory = self._on_device(target, size, "cudaMemset")
        if memory is None:
            raise self._error("cudaMemset was given a pointer that is not to device memory.")

        self._require("fill", "cudaMemset")
        self._recorder.filled(memory, value & 0xFF)
        memory.fill_(value & 0xFF)

    def copy(self, target: int, source: int, size: int) -> None:
        """The addresses tell the direction, as with cudaMemcpyDefault."""
        if size == 0:
            return
        if 0 in (target, source):
            raise self._error("cudaMemcpy was given a null pointer.")

        target_memory, source_memory = (self._on_device(end, size, "cudaMemcpy") for end in (target, source))
        if source_memory is None:
            source_memory = torch.frombuffer(bytearray(ctypes.string_at(source, size)), dtype=torch.uint8)

        if target_memory is None:
            # No step: a result that depends on what the host has read fails in replay.
            ctypes.memmove(target, source_memory.cpu().numpy().tobytes(), size)
        else:
            self._require("copy", "cudaMemcpy")
            self._recorder.copying(source_memory, target_memory)
            target_memory.copy_(source_memory)

    def is_on_device(self, address: int) -> bool:
        return any(0 <= address - memory.data_ptr() < memory.nbytes for memory in self._memories())

    def _memories(self) -> list[torch.Tensor]:
        return [*self._arguments, *self._allocations.values()]

    def _on_device(self, address: int, size: int, caller: str) -> torch.Tensor | None:
        for memory in self._memories():
            offset = address - memory.data_ptr()
            if 0 <= offset < memory.nbytes:
                if offset + size > memory.nbytes:
                    raise self._error(
                        f"{caller} was given {size} bytes, and its buffer has {memory.nbytes - offset} left."
                    )
                return memory[offset : offset + size]
        return None

    def _require(self, use: TorchUse, caller: str) -> None:
        if use not in self._allowed:
            self._recorder.violate("torch", f"This problem does not allow {caller}. Do that in a kernel.")

    def _error(self, message: str) -> SolveError:
        return SolveError(message, self._recorder.line())


def _launch_fault(request: LaunchRequest) -> str | None:
    """CUDA would answer "invalid argument" to these, and a solution that does not ask would carry on."""
    grid, block = tuple(request.grid), tuple(request.block)
    if request.symbol is None:
        return "The launched function is not a kernel of this source."
    if not all(1 <= size <= limit for size, limit in zip(grid, MAX_GRID, strict=True)):
        return f"The grid is {grid}. Each size must be at least 1, and at most {MAX_GRID}."
    if not 1 <= math.prod(block) <= MAX_THREADS or block[2] > _MAX_BLOCK_DEPTH:
        return (
            f"The block is {block}, which is {math.prod(block)} threads. A block has 1 to {MAX_THREADS}, "
            f"and at most {_MAX_BLOCK_DEPTH} along z."
        )
    if request.shared_bytes > (allowed := request.allowed_shared_bytes or DEFAULT_SHARED_BYTES):
        return (
            f"The launch asks for {request.shared_bytes} bytes of shared memory, and may have {allowed}. "
            "Raise that with cudaFuncSetAttribute and cudaFuncAttributeMaxDynamicSharedMemorySize."
        )
    if tuple(request.cluster)[1:] != (1, 1):
        return (
            "A cluster that is set at the launch may extend along x only. Use __cluster_dims__ on the kernel."
        )
    return None
