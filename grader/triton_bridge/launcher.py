"""What the GPU and the interpreter share: the current recorder, and the handling of autotune."""

import math
import re
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Protocol

import torch
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import TensorWrapper
from triton.testing import do_bench
from triton.tools.tensor_descriptor import TensorDescriptor

from grader.problems.spec import Feature
from grader.recording import GpuCall, Kernel

_BLOCK_POINTER_TYPE = re.compile(r"!tt\.(ptr<tensor<|tensordesc<)")


class Recorder(Protocol):
    paused: bool
    features: set[Feature]

    def pause(self) -> AbstractContextManager[None]: ...
    def live_storages(self) -> list[torch.UntypedStorage]: ...
    def buffer(self, storage: torch.UntypedStorage) -> int: ...
    def kernel(self, kernel: Kernel) -> int: ...
    def launching(
        self, name: str, tensors: Iterable[torch.Tensor], call: GpuCall | None, redo: Callable[[], object]
    ) -> None: ...


class Launcher:
    """Patches Triton for the rest of this process's life."""

    def __init__(self) -> None:
        self.overflow_line: int | None = None
        self._recorder: Recorder | None = None
        self._benchmark = False
        self._tuned: weakref.WeakSet[Any] = weakref.WeakSet()

        run = Autotuner.run

        def run_tuned(tuner: Any, *args: Any, **kwargs: Any) -> Any:
            self._prepare(tuner)
            if len(tuner.configs) > 1 and (recorder := self._active_recorder):
                recorder.features.add("autotune")

            # Only tuning calls this hook, so what it resets is no step of the solution.
            reset = tuner.pre_hook
            tuner.pre_hook = self._unrecorded(reset)
            try:
                return run(tuner, *args, **kwargs)
            finally:
                tuner.pre_hook = reset

        Autotuner.run = run_tuned

    @contextmanager
    def recording(self, recorder: Recorder, *, benchmark: bool) -> Iterator[None]:
        self._recorder, self._benchmark, self.overflow_line = recorder, benchmark, None
        try:
            yield
        finally:
            self._recorder = None

    @property
    def _active_recorder(self) -> Recorder | None:
        return None if self._recorder is None or self._recorder.paused else self._recorder

    def _unrecorded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self._recorder.pause() if self._recorder else nullcontext():
                return function(*args, **kwargs)

        return call

    def _note_features(self, kernel: Any) -> None:
        """Read from the IR before any pass has run, so it shows what this specialisation really does."""
        recorder = self._active_recorder
        if recorder and _BLOCK_POINTER_TYPE.search(kernel.asm["source"]):
            recorder.features.add("block_pointers")

    def _prepare(self, tuner: Any) -> None:
        """Search only for the benchmark. Other cases take the first configuration that fits.

        So a verdict does not depend on the clock or the device, and is not kept waiting by the search. That
        configuration gets one trial run, which shows a missing `reset_to_zero` as real tuning would.
        """
        if self._benchmark and tuner not in self._tuned:
            self._tuned.add(tuner)
            tuner.cache.clear()

        found = False

        def measure(launch: Callable[[], None], quantiles: tuple[float, ...]) -> Any:
            nonlocal found
            if self._benchmark:
                return self._time(launch, quantiles)
            if found:
                return [math.inf] * len(quantiles)

            launch()
            found = True
            return [0.0] * len(quantiles)

        tuner.do_bench = self._unrecorded(measure)
        tuner.cache_results = False

    def _time(self, launch: Callable[[], None], quantiles: tuple[float, ...]) -> Any:
        return do_bench(launch, warmup=2, rep=10, quantiles=quantiles)


def tensors_in(arguments: Iterable[Any]) -> Iterator[torch.Tensor]:
    for argument in arguments:
        if isinstance(argument, torch.Tensor):
            yield argument
        elif isinstance(argument, TensorDescriptor | TensorWrapper):
            yield from tensors_in([argument.base])
        elif isinstance(argument, tuple):
            yield from tensors_in(argument)
