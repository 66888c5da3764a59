"""The steps of one call of `solve`, and the buffers that they use.

A storage holds *data* once its contents may depend on the inputs' values: it is an argument, or a recorded
step has used it. Any other storage is a *constant*, which torch may compute freely. When a step first uses a
constant, its contents go into the recording.
"""

import itertools
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch
from torch import UntypedStorage

from grader.recording.pointers import find_addresses
from grader.recording.renumbering import with_scratch_replaced
from grader.recording.schema import (
    MAX_CONSTANT_BYTES,
    MAX_STEPS,
    MAX_TABLE_POINTERS,
    MAX_TUNINGS,
    Code,
    Configuration,
    Copy,
    Fill,
    Kernel,
    Launch,
    Pointer,
    Recording,
    Scratch,
    Step,
    Tuning,
    Variable,
    View,
)

# Repeated, this byte is NaN in every float type and -1 in every signed integer.
SCRATCH_POISON = 0xFF

# A submission may keep a tensor from one call to the next, so these outlive a recorder.
_data: weakref.WeakSet[UntypedStorage] = weakref.WeakSet()
_known: weakref.WeakSet[UntypedStorage] = weakref.WeakSet()


class RuleError(Exception):
    def __init__(self, rule: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.rule = rule
        self.line = line


@dataclass
class _Allocation:
    """Made in this call, and not yet used."""

    line: int | None
    element_bytes: int | None
    holds_floats: bool
    fills: list[Callable[[], None]] = field(default_factory=list)
    """They become steps if it ever is used."""


class Recorder:
    def __init__(
        self,
        arguments: Sequence[tuple[torch.Tensor, bool]],
        line: Callable[[], int | None],
        address_of: Callable[[UntypedStorage], int] = UntypedStorage.data_ptr,
    ) -> None:
        """Take each tensor argument with whether it is an index, and ways to ask for the learner's line and
        for the address by which the solution knows a storage."""
        self.line = line
        self.paused = False
        self.is_dry = False
        self.tunings: list[Tuning] = []
        self._address_of = address_of
        self._buffers = {tensor.untyped_storage(): number for number, (tensor, _) in enumerate(arguments)}
        self._scratch: dict[UntypedStorage, Scratch] = {}
        self._unused: dict[UntypedStorage, _Allocation] = {}
        self._variables: dict[UntypedStorage, Variable] = {}
        self._returned: dict[int, int] = {}
        self._code: dict[Code, int] = {}
        self._kernels: dict[Kernel, int] = {}
        self._steps: list[Step] = []
        self._constant_bytes = 0
        self._violation: RuleError | None = None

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

    def needs_steps(self, tensor: torch.Tensor) -> bool:
        """It is data, or so large that only steps can make it again, as for `torch.ones(n, n).tril()`."""
        if tensor.layout is not torch.strided:
            return False

        storage = tensor.untyped_storage()
        is_large = storage in self._unused and storage.nbytes() > MAX_CONSTANT_BYTES
        return storage in _data or (is_large and any(storage.device == each.device for each in self._buffers))

    def live_storages(self) -> list[UntypedStorage]:
        """Those that an address may point into."""
        return [*_known, *self._buffers]

    def know(self, tensor: torch.Tensor) -> None:
        _known.add(tensor.untyped_storage())

    def allocated(self, tensor: torch.Tensor, *, poison: bool = False, is_typed: bool = True) -> None:
        if poison:
            as_bytes(tensor.untyped_storage()).fill_(SCRATCH_POISON)
        self.know(tensor)
        element_bytes = min(tensor.itemsize, 8) if is_typed else None
        self._unused[tensor.untyped_storage()] = _Allocation(
            self.line(), element_bytes, tensor.is_floating_point()
        )

    def declare(self, memory: torch.Tensor, code: Code, symbol: str) -> None:
        """`memory` is a variable that kernels reach by its name."""
        self.know(memory)
        self._variables[memory.untyped_storage()] = Variable(code=self._number_of(code), symbol=symbol)

    def computed(self, tensor: torch.Tensor) -> None:
        """torch has changed a constant in a way that is no step."""
        self._unused.pop(tensor.untyped_storage(), None)

    def filled(self, target: torch.Tensor, value: float) -> None:
        line, target = self.line(), target.detach()
        text = repr(float(value) if target.is_floating_point() else int(value))

        def record() -> None:
            self.add(Fill(line=line, target=self.view(target), value=text))

        if self.holds_data(target):
            record()
        elif target.untyped_storage() in self._unused:
            self._unused[target.untyped_storage()].fills.append(record)

    def copying(self, source: torch.Tensor, target: torch.Tensor) -> None:
        """Call before the copy is made, unless `target` is newly allocated."""
        source, target = source.detach().to(target.device), target.detach()
        self.add(Copy(line=self.line(), source=self.view(source), target=self.view(target)))

    def launching(
        self,
        name: str,
        symbol: str,
        code: Code,
        configuration: Configuration,
        tensors: Iterable[torch.Tensor] = (),
        triton_ir: str | None = None,
    ) -> None:
        """Call before the kernel runs."""
        for storage in (*(tensor.untyped_storage() for tensor in tensors), *self._variables):
            self._buffer(storage)

        kernel = Kernel(name=name[:200], symbol=symbol, code=self._number_of(code), triton_ir=triton_ir)
        number = self._kernels.setdefault(kernel, len(self._kernels))
        pointers = tuple(self._pointers_in(configuration.parameters))
        self.add(Launch(line=self.line(), kernel=number, configuration=configuration, pointers=pointers))

    def returning(self, result: torch.Tensor, output: torch.Tensor) -> bool:
        """Have the steps use `output`'s buffer wherever they used `result`'s, if it can stand for that."""
        source, target = self.view(result), self.view(output)
        scratch = self._scratch.get(result.untyped_storage())
        if scratch is None or scratch.contents or source.buffer in self._returned:
            return False
        if scratch.size != output.untyped_storage().nbytes() or not source.is_laid_out(
            target.offset, target.strides
        ):
            return False

        self._returned[source.buffer] = target.buffer
        return True

    def violate(self, rule: str, message: str) -> None:
        """Noted and not raised, so that the submission cannot catch it."""
        self._violation = self._violation or RuleError(rule, message, self.line())

    def finish(self) -> Recording:
        if self._violation:
            raise self._violation
        return self.so_far()

    def so_far(self) -> Recording:
        recording = Recording(
            steps=tuple(self._steps),
            scratch=tuple(self._scratch.values()),
            kernels=tuple(self._kernels),
            code=tuple(self._code),
            tunings=tuple(self.tunings[:MAX_TUNINGS]),
        )
        return with_scratch_replaced(recording, len(self._buffers) - len(self._scratch), self._returned)

    def _number_of(self, code: Code) -> int:
        return self._code.setdefault(code, len(self._code))

    def _buffer(self, storage: UntypedStorage) -> int:
        """The storage's number in the recording, of which it is now a part."""
        if storage in self._buffers:
            self._note_growth(storage)
            return self._buffers[storage]

        self._buffers[storage] = len(self._buffers)
        self._scratch[storage] = Scratch(size=storage.nbytes(), variable=self._variables.get(storage))
        _data.add(storage)

        details: dict[str, object] = {}
        if (allocation := self._unused.pop(storage, None)) is not None:
            details = {name: getattr(allocation, name) for name in ("line", "element_bytes", "holds_floats")}
            for record in allocation.fills:
                record()
        elif (contents := self._snapshot(storage)) is not None:
            pointers = itertools.islice(self._pointers_in([contents]), MAX_TABLE_POINTERS)
            details = {"contents": contents, "pointers": tuple(pointers)}

        self._scratch[storage] = self._scratch[storage].model_copy(update=details)
        return self._buffers[storage]

    def _note_growth(self, storage: UntypedStorage) -> None:
        """`resize_` keeps the values, so a replay can have the larger buffer from the start."""
        if (scratch := self._scratch.get(storage)) and (size := storage.nbytes()) > scratch.size:
            contents = scratch.contents.ljust(size, bytes([SCRATCH_POISON])) if scratch.contents else None
            self._scratch[storage] = scratch.model_copy(update={"size": size, "contents": contents})

    def _pointers_in(self, parts: Sequence[bytes]) -> Iterator[Pointer]:
        storages = {
            self._address_of(storage): storage for storage in self.live_storages() if storage.nbytes()
        }
        for number, part in enumerate(parts):
            for position, storage, offset in find_addresses(part, storages):
                yield Pointer(
                    parameter=number, position=position, buffer=self._buffer(storage), offset=offset
                )

    def add(self, step: Step) -> None:
        if len(self._steps) == MAX_STEPS:
            message = f"One call of solve may launch at most {MAX_STEPS} kernels. Loop inside a kernel."
            raise RuleError("max_launches", message, self.line())
        self._steps.append(step)

    def view(self, tensor: torch.Tensor) -> View:
        """Call before the tensor is changed: if it is a constant, this is when its contents are kept."""
        return View(
            buffer=self._buffer(tensor.untyped_storage()),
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
            # A storage that numpy has seen can no longer be resized.
            return as_bytes(storage).to("cpu", copy=True).numpy().tobytes()


def as_bytes(storage: UntypedStorage) -> torch.Tensor:
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)
