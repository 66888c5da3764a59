"""A launch without a GPU: compile the kernel as a GPU would, then interpret each program of its grid."""

import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton.runtime import _allocation, interpreter
from triton.runtime.jit import JITFunction
from triton.tools.tensor_descriptor import TensorDescriptor

from grader.learner_frames import current_line
from grader.protocol import PretendedGpu
from grader.triton_bridge.compilation import PretendedKernel, check_resources, pretend_gpu
from grader.triton_bridge.interpreter import builder, reductions
from grader.triton_bridge.interpreter.functions import interpreting, runnable
from grader.triton_bridge.interpreter.memory import Memory, OutOfBoundsError
from grader.triton_bridge.interpreter.numerics import UnsupportedError, numpy_dtype
from grader.triton_bridge.launcher import Launcher, tensors_in

_MAX_GRID = ((1 << 31) - 1, 65535, 65535)


class InterpretingLauncher(Launcher):
    def __init__(
        self, gpu: PretendedGpu, is_on_host: Callable[[torch.Tensor], bool], compile_kernels: bool
    ) -> None:
        super().__init__()
        self._gpu = gpu
        self._is_on_host = is_on_host
        self._compile = JITFunction.run if compile_kernels else None
        self._builder = builder.install()
        reductions.install()
        pretend_gpu(gpu)

        def run(function: Any, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
            kernel = self._compiled(function, args, kwargs)
            if not warmup:
                self._launch(function, grid, args, kwargs)
            return PretendedKernel(kernel, lambda grid, args: self._launch(function, grid, args, {}))

        JITFunction.run = run

    def _compiled(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if self._compile is None:
            return None

        kernel = self._compile(function, *args, grid=None, warmup=True, **kwargs)
        check_resources(kernel, self._gpu)
        self._note_features(kernel)
        if kernel.metadata.global_scratch_size:
            # Raises, as on a GPU, if the launcher has not called triton.set_allocator.
            _allocation._allocator.get()(
                kernel.metadata.global_scratch_size, kernel.metadata.global_scratch_align, 0
            )
        return kernel

    def _launch(self, function: Any, grid: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        *_, binder = function.device_caches[0]
        arguments, specialization, _ = binder(*args, **kwargs)
        types = [entry[0] for entry in specialization]
        sizes = _grid_sizes(grid(arguments) if callable(grid) else grid)

        for name, argument in arguments.items():
            if any(map(self._is_on_host, tensors_in([argument]))):
                raise ValueError(f"Pointer argument {name} cannot be accessed from Triton (cpu tensor?)")

        recorder = self._active_recorder
        others = self._recorder.live_storages() if self._recorder else []

        def interpret() -> None:
            self._interpret(function, sizes, arguments, types, Memory(others))

        if min(sizes) > 0:
            if recorder is not None:
                recorder.launching(function.__name__, tensors_in(arguments.values()), None, interpret)
            interpret()

    def _interpret(
        self,
        function: Any,
        sizes: tuple[int, ...],
        arguments: dict[str, Any],
        types: list[Any],
        memory: Memory,
    ) -> None:
        self._builder.memory = memory
        self._builder.set_grid_dim(*sizes)

        with interpreting(), np.errstate(all="ignore", over="call", call=self._note_overflow):
            try:
                values = [
                    _value(*item, kind, memory) for item, kind in zip(arguments.items(), types, strict=True)
                ]
                body = runnable(function)
                for z, y, x in itertools.product(*map(range, reversed(sizes))):
                    self._builder.set_grid_idx(x, y, z)
                    body(*values)
            except (OutOfBoundsError, UnsupportedError, MemoryError, AssertionError):
                raise
            except Exception as error:
                # The compiler has accepted this kernel, so the fault is the interpreter's.
                raise UnsupportedError(f"this line ({error!r})").with_traceback(error.__traceback__) from None

    def _note_overflow(self, *_: object) -> None:
        self.overflow_line = self.overflow_line or current_line()


def _grid_sizes(grid: Any) -> tuple[int, ...]:
    sizes = (*map(operator.index, tuple(grid)[:3]), 1, 1)[:3] if len(grid) else grid[0]
    if any(size > limit for size, limit in zip(sizes, _MAX_GRID, strict=True)):
        raise RuntimeError(f"The grid {sizes} is larger than a GPU allows: {_MAX_GRID}.")
    return tuple(sizes)


def _value(name: str, argument: Any, kind: Any, memory: Memory) -> Any:
    """An argument as the kernel sees it. `kind` is its type in the compiled signature."""
    if kind == "constexpr":
        return argument

    if isinstance(kind, tuple):
        items = [
            _value(name, item, item_kind, memory) for item, item_kind in zip(argument, kind, strict=True)
        ]
        return type(argument)(*items) if hasattr(argument, "_fields") else tuple(items)

    if isinstance(argument, TensorDescriptor):
        element = kind.removeprefix("tensordesc<").partition("[")[0]
        return interpreter.interpreter_semantic.make_tensor_descriptor(
            base=_value(name, argument.base, f"*{element}", memory),
            shape=list(argument.shape),
            strides=list(argument.strides),
            block_shape=[tl.constexpr(size) for size in argument.block_shape],
            padding_option=argument.padding,
        )

    dtype = tl.str_to_ty(kind, None)
    if dtype.is_ptr() and not isinstance(argument, int):
        argument = memory.tagged_pointer(name, *tensors_in([argument]))
    return tl.tensor(interpreter.TensorHandle(np.array([argument], numpy_dtype(dtype)), dtype), dtype)
