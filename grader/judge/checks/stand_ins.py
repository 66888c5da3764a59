"""What could take the place of a kernel that computes nothing, where torch's operators may do the work."""

import itertools
import math
from collections.abc import Iterator, Sequence

import torch

from grader.messages import Experiment, Insertion, Slot
from grader.recording.operators import read_by, written_by
from grader.recording.schema import Copy, Fill, Launch, Operator, Recording, View

# Each costs a replay.
_MAX_TRIED = 32

# For scratch that only kernels have used.
_DTYPE_OF_WIDTH = {1: "uint8", 2: "float16", 4: "float32", 8: "float64", None: "float32"}


class StandIns:
    def __init__(self, recording: Recording, slots: Sequence[Slot]) -> None:
        self._steps = recording.steps
        self._slots = slots
        self._sizes = [*(slot.size for slot in slots), *(scratch.size for scratch in recording.scratch)]

        used = {view.buffer: view.dtype for step in self._steps for view in (*_read(step), *_written(step))}
        self._dtypes = [slot.dtype for slot in slots] + [
            used.get(number, _DTYPE_OF_WIDTH[scratch.element_bytes])
            for number, scratch in enumerate(recording.scratch, len(slots))
        ]

    def for_output(self, name: str) -> Iterator[Insertion]:
        """Something that torch has written is taken for the output."""
        output = self._flat([slot.name for slot in self._slots].index(name), 0)
        results = [
            (number, view)
            for number, step in enumerate(self._steps)
            for view in _written(step)
            if math.prod(view.shape) == output.shape[0]
        ]
        for number, view in results[-_MAX_TRIED:]:
            strides = torch.empty(view.shape, device="meta").stride()
            target = output.model_copy(update={"shape": view.shape, "strides": strides})
            yield number, Copy(line=None, source=view, target=target)

    def without_launches(self, copies: Sequence[Insertion]) -> Experiment:
        launches = (number for number, step in enumerate(self._steps) if isinstance(step, Launch))
        rest = range(max(number for number, _ in copies) + 1, len(self._steps))
        return Experiment(skipped=frozenset([*launches, *rest]), inserted=tuple(copies))

    def for_launch(self, number: int, launch: Launch) -> Iterator[Copy | Fill]:
        """A copy from one of its tensors to another, or zeros or ones in a tensor that torch reads later."""
        places = dict.fromkeys((pointer.buffer, pointer.offset) for pointer in launch.pointers)
        tensors = [self._flat(*place) for place in places]
        inputs = {number for number, slot in enumerate(self._slots) if slot.role == "in"}
        targets = [tensor for tensor in tensors if tensor.buffer not in inputs]
        read_later = {view.buffer for step in self._steps[number:] for view in _operands(step)}

        copies = (
            Copy(line=None, source=_cut(source, target), target=_cut(target, source))
            for target, source in itertools.product(targets, tensors)
            if source.buffer != target.buffer and 2 * source.shape[0] >= target.shape[0]
        )
        fills = (
            Fill(line=None, target=target, value=value)
            for target, value in itertools.product(targets, "01")
            if target.buffer in read_later
        )
        return itertools.islice(itertools.chain(copies, fills), _MAX_TRIED)

    def _flat(self, buffer: int, offset: int) -> View:
        """From that byte to the buffer's end."""
        dtype = self._dtypes[buffer]
        first, end = (place // getattr(torch, dtype).itemsize for place in (offset, self._sizes[buffer]))
        return View(buffer=buffer, dtype=dtype, offset=first, shape=(end - first,), strides=(1,))


def _cut(flat: View, other: View) -> View:
    return flat.model_copy(update={"shape": min(flat.shape, other.shape)})


def _operands(step: object) -> list[View]:
    return list(read_by(step)) if isinstance(step, Operator) else []


def _read(step: object) -> list[View]:
    return [step.source] if isinstance(step, Copy) else _operands(step)


def _written(step: object) -> list[View]:
    if isinstance(step, Operator):
        return list(written_by(step))
    return [step.target] if isinstance(step, Copy) else []
