"""What a solution's calls of the CUDA runtime do: each is recorded as a step, and carried out at once."""

import ctypes
import math
import subprocess
from collections.abc import Callable, Sequence
from functools import cache

import torch

from grader.devices.protocol import DeviceError, Module, SandboxDevice
from grader.devices.tensor_map import TensorMap
from grader.problems.spec import TorchUse
from grader.recording.recorder import Recorder
from grader.recording.schema import MAX_CLUSTER, MAX_GRID, MAX_THREADS, Code, Configuration
from grader.toolchains.cuda_cpp.library import LaunchRequest, Question
from grader.toolchains.cuda_cpp.memory import DeviceMemory
from grader.toolchains.protocol import SolveError

_MAX_BLOCK_DEPTH = 64
_DEFAULT_SHARED_BYTES = 48 << 10
_PORTABLE_CLUSTER = 8


class Runtime:
    """Serves one call of `solve`."""

    def __init__(
        self,
        device: SandboxDevice,
        code: Code,
        module: Module,
        memory: DeviceMemory,
        recorder: Recorder,
        allowed: Sequence[TorchUse],
        variable_at: Callable[[int], str | None],
    ) -> None:
        self._device = device
        self._code = code
        self._module = module
        self._memory = memory
        self._recorder = recorder
        self._allowed = allowed
        self._variable_at = variable_at

        for symbol, variable in memory.variables.items():
            recorder.declare(variable, code, symbol)

    def launch(self, request: LaunchRequest) -> None:
        if fault := _launch_fault(request):
            raise self._error(fault)

        symbol = request.symbol.decode()
        sizes = self._module.kernel(symbol).parameter_sizes
        configuration = Configuration(
            grid=tuple(request.grid),
            block=tuple(request.block),
            shared_bytes=request.shared_bytes,
            parameters=tuple(
                ctypes.string_at(request.arguments[number], size) for number, size in enumerate(sizes)
            ),
            cluster=tuple(request.cluster),
            cooperative=bool(request.cooperative),
            dependent=bool(request.dependent),
            carveout=request.carveout if 0 <= request.carveout <= 100 else None,
        )
        for parameter in configuration.parameters:
            if len(parameter) == ctypes.sizeof(ctypes.c_void_p):
                advice = "Name it in the kernel, or pass what cudaGetSymbolAddress gives."
                self._refuse_variable(int.from_bytes(parameter, "little"), "The kernel", advice)

        self._recorder.launching(_readable(symbol), symbol, self._code, configuration)
        if self._recorder.is_dry:
            return

        # Waiting for the kernel puts a fault on the line that launched it.
        try:
            self._module.launch(
                symbol, configuration, [each.untyped_storage() for each in self._memory.tensors]
            )
            self._device.synchronize()
        except DeviceError as error:
            error.line = error.line or self._recorder.line()
            raise

    def allocate(self, size: int) -> int:
        if size >= 1 << 48:
            raise self._error(
                f"cudaMalloc was asked for {size} bytes. Look for a negative or overflowed size."
            )

        memory = self._memory.allocate(size)
        self._recorder.allocated(memory, poison=True, is_typed=False)
        return self._memory.address_of(memory)

    def release(self, address: int) -> None:
        if self._memory.allocations.pop(address, None) is None and address != 0:
            raise self._error(
                "cudaFree was given a pointer that is not from cudaMalloc, or is already freed."
            )

    def fill(self, target: int, value: int, size: int) -> None:
        if size == 0:
            return

        self._refuse_variable(target, "cudaMemset", "Pass what cudaGetSymbolAddress gives.")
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
        self._refuse_variable(target, "cudaMemcpy", "Use cudaMemcpyToSymbol.")
        self._refuse_variable(source, "cudaMemcpy", "Use cudaMemcpyFromSymbol.")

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

    def answer(self, question: Question, symbol: str | None, first: int, second: int) -> int:
        if question is Question.DEVICE_ATTRIBUTE:
            return self._device.attribute(first)
        if question is Question.IS_ON_DEVICE:
            return self.is_on_device(first)
        if symbol is None:
            raise self._error(
                "That is not a kernel, or a __device__ or __constant__ variable, of this source."
            )

        match question:
            case Question.VARIABLE_ADDRESS:
                return self._memory.address_of(self._variable(symbol))
            case Question.VARIABLE_SIZE:
                return len(self._variable(symbol))
            case Question.RESIDENT_BLOCKS:
                return self._module.resident_blocks(symbol, first, second)
            case _:
                info = self._module.kernel(symbol)
                resources = info.resources
                return (
                    info.max_threads,
                    resources.registers,
                    resources.spilled_bytes,
                    resources.static_shared_bytes,
                )[first]

    def encode(self, tensor_map: TensorMap) -> bytes:
        try:
            return self._device.encode(tensor_map)
        except ValueError as error:
            raise self._error(f"cuTensorMapEncodeTiled refuses this tensor map: {error}.") from None

    def is_on_device(self, address: int) -> bool:
        return self._memory.from_address(address) is not None

    def _variable(self, symbol: str) -> torch.Tensor:
        if symbol not in self._memory.variables:
            self._memory.variables[symbol] = self._module.variable(symbol)
            self._recorder.declare(self._memory.variables[symbol], self._code, symbol)
        return self._memory.variables[symbol]

    def _on_device(self, address: int, size: int, caller: str) -> torch.Tensor | None:
        rest = self._memory.from_address(address)
        if rest is not None and size > len(rest):
            raise self._error(f"{caller} was given {size} bytes, and its buffer has {len(rest)} left.")
        return None if rest is None else rest[:size]

    def _refuse_variable(self, address: int, caller: str, advice: str) -> None:
        if symbol := self._variable_at(address):
            raise self._error(
                f"{caller} was given the __constant__ or __device__ variable {_readable(symbol)}, whose name "
                f"in host code is not its address on the GPU. {advice}"
            )

    def _require(self, use: TorchUse, caller: str) -> None:
        if use not in self._allowed:
            self._recorder.violate("torch", f"This problem does not allow {caller}. Do that in a kernel.")

    def _error(self, message: str) -> SolveError:
        return SolveError(message, self._recorder.line())


@cache
def _readable(symbol: str) -> str:
    """`_Z5scaleILi4EEvPf` is `scale<4>`."""
    done = subprocess.run(["c++filt", "--no-params", symbol], capture_output=True, text=True, check=False)
    return done.stdout.strip().replace("(anonymous namespace)::", "") or symbol


def _launch_fault(request: LaunchRequest) -> str | None:
    """CUDA would answer "invalid argument" to these, and a solution that does not ask would carry on."""
    grid, block, cluster = tuple(request.grid), tuple(request.block), tuple(request.cluster)
    if request.symbol is None:
        return "The launched function is not a kernel of this source."
    if not all(1 <= size <= limit for size, limit in zip(grid, MAX_GRID, strict=True)):
        return f"The grid is {grid}. Each size must be at least 1, and at most {MAX_GRID}."
    if not 1 <= math.prod(block) <= MAX_THREADS or block[2] > _MAX_BLOCK_DEPTH:
        return (
            f"The block is {block}, which is {math.prod(block)} threads. A block has 1 to {MAX_THREADS}, "
            f"and at most {_MAX_BLOCK_DEPTH} along z."
        )
    if request.shared_bytes > (allowed := request.allowed_shared_bytes or _DEFAULT_SHARED_BYTES):
        return (
            f"The launch asks for {request.shared_bytes} bytes of shared memory, and may have {allowed}. "
            "Raise that with cudaFuncSetAttribute and cudaFuncAttributeMaxDynamicSharedMemorySize."
        )
    if not 1 <= math.prod(cluster) <= (MAX_CLUSTER if request.allows_large_clusters else _PORTABLE_CLUSTER):
        return (
            f"The cluster is {cluster}. It may have 1 to {_PORTABLE_CLUSTER} blocks, or up to "
            f"{MAX_CLUSTER} with cudaFuncAttributeNonPortableClusterSizeAllowed."
        )
    if any(size % part for size, part in zip(grid, cluster, strict=True)):
        return f"The grid {grid} is not a multiple of the cluster {cluster}."
    return None
