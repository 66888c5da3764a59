"""The steps of one call of `solve`, and the buffers that they use.

A storage holds *data* once its contents may depend on the inputs' values: it is an argument, or a recorded
step has used it. Any other storage is a *constant*, which torch may compute freely. When a step first uses a
constant, its contents go into the recording.
"""

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import UntypedStorage

from grader.devices.arena import SCRATCH_POISON
from grader.learner_frames import current_line
from grader.problems.spec import Feature
from grader.recording import (
    MAX_CONSTANT_BYTES,
    MAX_STEPS,
    Copy,
    Fill,
    GpuCall,
    Kernel,
    Launch,
    Recording,
    Scratch,
    Step,
    View,
)
from grader.runner.failures import RuleError

Action = Callable[[], object]

# A submission may keep a tensor from one call to the next, so this outlives a recorder.
_data: weakref.WeakSet[UntypedStorage] = weakref.WeakSet()


class Recorder:
    def __init__(
        self, arguments: Sequence[tuple[torch.Tensor, bool]], line: Callable[[], int | None] = current_line
    ) -> None:
        """Take each tensor argument and whether it is an index, and a way to find the learner's line."""
        self.line = line
        self.paused = False
        self.features: set[Feature] = set()
        self._buffers = {tensor.untyped_storage(): number for number, (tensor, _) in enumerate(arguments)}
        self._scratch: dict[UntypedStorage, Scratch] = {}
        self._kernels: dict[Kernel, int] = {}
        self._steps: list[Step] = []
        self._actions: list[Action] = []
        self._constant_bytes = 0
        self._violation: RuleError | None = None

        # Allocated in this call and not yet used, with the fills to record if it ever is.
        self._unused: dict[UntypedStorage, list[Action]] = {}

        _data.update(tensor.untyped_storage() for tensor, index in arguments if not index)

    @contextmanager
    def pause(self) -> Iterator[None]:
        was_paused, self.paused = self.paused, True
        try:
            yield
        finally:
            self.paused = was_paused

    def holds_data(self, tensor: torch.Tensor) -> bool:
        return tensor.layout is torch.strided and tensor.untyped_storage() in _data

    def live_storages(self) -> list[UntypedStorage]:
        return [*self._buffers, *self._unused]

    def allocated(self, tensor: torch.Tensor, *, poison: bool = False) -> None:
        if poison:
            _as_bytes(tensor.untyped_storage()).fill_(SCRATCH_POISON)
        self._unused[tensor.untyped_storage()] = []

    def computed(self, tensor: torch.Tensor) -> None:
        """torch has changed a constant in a way that is no step."""
        self._unused.pop(tensor.untyped_storage(), None)

    def filled(self, target: torch.Tensor, value: float) -> None:
        line, target = self.line(), target.detach()
        text = repr(float(value) if target.is_floating_point() else int(value))

        def record() -> None:
            self._add(Fill(line=line, target=self._view(target), value=text), lambda: target.fill_(value))

        if self.holds_data(target):
            record()
        elif target.untyped_storage() in self._unused:
            self._unused[target.untyped_storage()].append(record)

    def copying(self, source: torch.Tensor, target: torch.Tensor) -> None:
        """Call before the copy is made, unless `target` is newly allocated."""
        source, target = source.detach().to(target.device), target.detach()
        step = Copy(line=self.line(), source=self._view(source), target=self._view(target))
        self._add(step, lambda: target.copy_(source))

    def launching(
        self, name: str, tensors: Iterable[torch.Tensor], call: GpuCall | None, redo: Action
    ) -> None:
        """Call before the kernel runs."""
        for tensor in tensors:
            self.buffer(tensor.untyped_storage())
        self._add(Launch(line=self.line(), name=name[:200], call=call), redo)

    def kernel(self, kernel: Kernel) -> int:
        return self._kernels.setdefault(kernel, len(self._kernels))

    def buffer(self, storage: UntypedStorage) -> int:
        """The storage's number in the recording, of which it is now a part."""
        if storage not in self._buffers:
            fills = self._unused.pop(storage, None)
            contents = self._snapshot(storage) if fills is None else None
            self._buffers[storage] = len(self._buffers)
            self._scratch[storage] = Scratch(size=storage.nbytes(), contents=contents)
            _data.add(storage)
            for record in fills or ():
                record()
        return self._buffers[storage]

    def violate(self, rule: str, message: str) -> None:
        """Noted and not raised, so that the submission cannot catch it."""
        self._violation = self._violation or RuleError(rule, message, self.line())

    def finish(self) -> Recording:
        if self._violation:
            raise self._violation
        return Recording(
            steps=tuple(self._steps),
            scratch=tuple(self._scratch.values()),
            kernels=tuple(self._kernels),
            features=frozenset(self.features),
        )

    def redo(self) -> None:
        """What the replayer does on a GPU, done in this process for the interpreter."""
        for storage, scratch in self._scratch.items():
            _as_bytes(storage).fill_(SCRATCH_POISON)
            if scratch.contents:
                _as_bytes(storage).copy_(torch.frombuffer(bytearray(scratch.contents), dtype=torch.uint8))

        for action in self._actions:
            action()

    def _add(self, step: Step, action: Action) -> None:
        if len(self._steps) == MAX_STEPS:
            message = f"One call of solve may launch at most {MAX_STEPS} kernels. Loop inside a kernel."
            raise RuleError("max_launches", message, self.line())
        self._steps.append(step)
        self._actions.append(action)

    def _view(self, tensor: torch.Tensor) -> View:
        return View(
            buffer=self.buffer(tensor.untyped_storage()),
            dtype=str(tensor.dtype).removeprefix("torch."),
            offset=int(tensor.storage_offset()),
            shape=tuple(tensor.shape),
            strides=tensor.stride(),
        )

    def _snapshot(self, storage: UntypedStorage) -> bytes | None:
        if self._constant_bytes + storage.nbytes() > MAX_CONSTANT_BYTES:
            return None

        self._constant_bytes += storage.nbytes()
        with self.pause(), torch._C.DisableTorchFunction():
            return _as_bytes(storage).cpu().numpy().tobytes()


def _as_bytes(storage: UntypedStorage) -> torch.Tensor:
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)
