"""Each launch of a Triton kernel: packed into parameters, recorded, and run on the device."""

import copy
import itertools
import math
import operator
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from triton.backends.nvidia.driver import make_tensordesc_arg
from triton.runtime import _allocation
from triton.runtime.jit import TensorWrapper

from grader.devices.protocol import Module, SandboxDevice
from grader.kernelbench.trace import Launch, Trace
from grader.messages import Call, Choices
from grader.recording.recorder import Recorder
from grader.recording.schema import MAX_GRID, MAX_LISTING_CHARACTERS, Code, Configuration

_FLOAT_TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32, "f32": torch.float32}
_WARP_SIZE = 32
_NO_TENSOR = torch.empty(0)


@dataclass(frozen=True)
class LoadedKernel:
    compiled: Any
    code: Code
    module: Module
    parameter_sizes: tuple[int, ...]


class Launcher:
    def __init__(self, device: SandboxDevice) -> None:
        self.is_benchmark = False
        self.choices: Choices = {}
        self.trace: Trace | None = None
        """While it is set, launches go through it."""

        self._device = device
        self._recorder: Recorder | None = None
        self._times: list[float] | None = None

    @contextmanager
    def recording(self, recorder: Recorder, call: Call) -> Iterator[None]:
        self._recorder, self.is_benchmark, self.choices = recorder, call.benchmark, call.choices
        try:
            yield
        finally:
            self._recorder = None

    @property
    def active_recorder(self) -> Recorder | None:
        return None if self._recorder is None or self._recorder.paused else self._recorder

    @contextmanager
    def unrecorded(self) -> Iterator[None]:
        with (
            self._recorder.pause() if self._recorder else nullcontext(),
            self.trace.pause() if self.trace else nullcontext(),
        ):
            yield

    def microseconds(self, launch: Callable[[], object]) -> float:
        """The time of the kernels that `launch` starts, without Python's."""
        times: list[float] = []
        self._times = times
        try:
            launch()
        finally:
            self._times = None
        return sum(times)

    def __call__(self, x: int, y: int, z: int, stream: int, kernel: LoadedKernel, *rest: Any) -> None:
        """As Triton calls its own launcher: the arguments follow its metadata and its hooks."""
        if self.trace is None or self.trace.is_paused:
            self._launch(x, y, z, kernel, rest[4:])
            return

        # The trace keeps the launch, which must not keep its tensors.
        blanks = _with_tensors(rest[4:], itertools.repeat(_NO_TENSOR))

        def start(tensors: Sequence[torch.Tensor]) -> None:
            self._launch(x, y, z, kernel, _with_tensors(blanks, iter(tensors)))

        self.trace.launch(Launch(f"kernel {kernel.compiled.name}", start, blanks), [*_tensors_in(rest[4:])])

    def _launch(self, x: int, y: int, z: int, kernel: LoadedKernel, arguments: Sequence[Any]) -> None:
        metadata = kernel.compiled.metadata
        grid = (operator.index(x) * metadata.num_ctas, operator.index(y), operator.index(z))
        if min(grid) <= 0:
            return
        if any(size > limit for size, limit in zip(grid, MAX_GRID, strict=True)):
            raise RuntimeError(f"The grid {grid} is larger than a GPU allows: {MAX_GRID}.")

        values = [*_flattened(kernel.compiled, arguments), *_scratch(metadata, math.prod(grid))]
        configuration = Configuration(
            grid=grid,
            block=(_WARP_SIZE * metadata.num_warps, 1, 1),
            shared_bytes=metadata.shared,
            parameters=tuple(
                self._packed(*value, size) for value, size in zip(values, kernel.parameter_sizes, strict=True)
            ),
            cluster=(metadata.num_ctas, 1, 1),
            cooperative=bool(metadata.launch_cooperative_grid),
            dependent=bool(metadata.launch_pdl),
        )
        self._run(kernel, configuration, list(_tensors_in([*arguments, *(value for *_, value in values)])))

    def _run(self, kernel: LoadedKernel, configuration: Configuration, tensors: list[torch.Tensor]) -> None:
        name = kernel.compiled.name
        if recorder := self.active_recorder:
            listing = (
                kernel.compiled.asm.get("ttir", "")[:MAX_LISTING_CHARACTERS] if self.is_benchmark else None
            )
            recorder.launching(name, name, kernel.code, configuration, tensors, listing)

        if self._recorder and self._recorder.is_dry:
            return

        storages = [tensor.untyped_storage() for tensor in tensors]
        storages += self._recorder.live_storages() if self._recorder else []
        launch = partial(kernel.module.launch, name, configuration, storages)
        if self._times is None:
            launch()
        else:
            self._times.append(self._device.measure(launch))

    def _packed(self, name: str, kind: str, value: Any, size: int) -> bytes:
        if isinstance(value, bytes):
            return value
        if kind == "fp64":
            return struct.pack("<d", value)
        if kind in _FLOAT_TYPES:
            with self.unrecorded(), torch._C.DisableTorchFunction():
                return bytes(
                    torch.tensor([value], dtype=_FLOAT_TYPES[kind], device="cpu").view(torch.uint8).tolist()
                )

        if not all(map(self._device.holds, _tensors_in([value]))):
            raise ValueError(f"Pointer argument {name} cannot be accessed from Triton (cpu tensor?)")
        number = value.data_ptr() if hasattr(value, "data_ptr") else operator.index(value or 0)
        return int(number % (1 << 8 * size)).to_bytes(size, "little")


def _flattened(compiled: Any, arguments: Iterable[Any]) -> Iterator[tuple[str, str, Any]]:
    """The kernel's parameters, each with the name and the type of the argument that it is part of."""
    descriptors = iter(getattr(compiled.metadata, "tensordesc_meta", None) or ())

    def flatten(name: str, kind: Any, value: Any) -> Iterator[tuple[str, str, Any]]:
        if isinstance(kind, tuple):
            for item_kind, item in zip(kind, value, strict=True):
                yield from flatten(name, item_kind, item)
        elif kind.startswith("tensordesc"):
            yield from ((name, kind, part) for part in make_tensordesc_arg(value, next(descriptors, None)))
        elif kind != "constexpr":
            yield name, kind, value

    for (name, kind), value in zip(compiled.src.signature.items(), arguments, strict=True):
        yield from flatten(name, kind, value)


def _scratch(metadata: Any, blocks: int) -> list[tuple[str, str, Any]]:
    """Triton appends two pointers: to where kernels make tensor descriptors, and to a profiler's memory."""
    size, alignment = metadata.global_scratch_size, metadata.global_scratch_align
    memory = _allocation._allocator.get()(blocks * size, alignment, 0) if size else None
    return [("from triton.set_allocator", "*i8", memory), ("", "*i8", None)]


def _with_tensors(arguments: Iterable[Any], tensors: Iterator[torch.Tensor]) -> tuple[Any, ...]:
    """With these in place of those that `_tensors_in` finds."""

    def replaced(argument: Any) -> Any:
        if isinstance(argument, torch.Tensor):
            return next(tensors)
        if isinstance(argument, tuple):
            return _with_tensors(argument, tensors)
        if any(True for _ in _tensors_in([argument])):
            argument = copy.copy(argument)
            argument.base = replaced(argument.base)
        return argument

    return tuple(map(replaced, arguments))


def _tensors_in(arguments: Iterable[Any]) -> Iterator[torch.Tensor]:
    for argument in arguments:
        if isinstance(argument, torch.Tensor):
            yield argument
        elif isinstance(argument, TensorWrapper) or hasattr(argument, "block_shape"):
            yield from _tensors_in([getattr(argument, "base", None)])
        elif isinstance(argument, tuple):
            yield from _tensors_in(argument)
