"""Put a case into the arena, and take out what a sandbox made of it."""

from dataclasses import dataclass

import torch

from grader.devices.arena import Arena, laid_out, round_up
from grader.judge.cases.arguments import ALIGNMENT, Arguments
from grader.messages import GUARD_BYTES, Slot
from grader.problems.spec import Spec
from grader.results import Cause, Diagnosis

# Repeated, these 16-bit patterns are NaN in every float type, and differ from any NaN that arithmetic makes.
# Each tensor has its own guard pattern, so that copying one guard into another shows.
_OUTPUT_POISON = 0x7FF5
_FIRST_GUARD, _GUARD_PATTERNS = 0xFFF1, 14
_BYTE_POISON = {"float8_e4m3fn": 0xFF, "float8_e5m2": 0xFD}
_INTEGER_POISON = 0xA5


@dataclass(frozen=True)
class Outcome:
    outputs: dict[str, torch.Tensor]
    """A bool output is held as its bytes, since torch may take any but 0 for true, the poison included."""

    damage: Diagnosis | None
    """A write to anything but an output."""


class StagedCase:
    def __init__(self, arena: Arena, spec: Spec, arguments: Arguments, shift: int = 0) -> None:
        self._arena = arena
        self._spec = spec
        self._arguments = arguments
        self._shared = arena.bytes_at(shift, arguments.arena_bytes)
        self._before = torch.empty_like(self._shared)

        for number, (name, slot) in enumerate(arguments.slots.items()):
            guard = _FIRST_GUARD + number % _GUARD_PATTERNS - 0x10000
            self._before[slot.offset - GUARD_BYTES : _guard_end(slot)].view(torch.int16).fill_(guard)

            value = arguments.inputs.get(name)
            if value is None or slot.strides is not None:
                poison(_elements(self._before, slot))
            if isinstance(value, torch.Tensor):
                # A broadcast axis has one element in memory.
                once = tuple(slice(None if stride else 1) for stride in slot.strides or ())
                _tensor(self._before, slot)[once].copy_(value[once])

        self.reset()

    def reset(self) -> None:
        self._shared.copy_(self._before)
        self._arena.synchronize()

    def collect(self) -> Outcome:
        # The sandbox can still write to the arena, so everything is judged on one private copy.
        after = self._shared.clone()
        outputs = {}
        for output in self._spec.outputs:
            slot = self._arguments.slots[output.name]
            outputs[output.name] = _tensor(after, slot).clone()
            _bytes(after, slot).copy_(_bytes(self._before, slot))

        # On a card, comparing takes a byte for each element.
        is_intact = torch.equal(after.view(torch.int64), self._before.view(torch.int64))
        return Outcome(outputs, None if is_intact else self._damage(after))

    def _damage(self, after: torch.Tensor) -> Diagnosis:
        place = int((after != self._before).to(torch.uint8).argmax())
        name, slot = next(
            (name, slot) for name, slot in self._arguments.slots.items() if place < _guard_end(slot)
        )
        width = getattr(torch, slot.dtype).itemsize
        index, length = (place - slot.offset) // width, slot.size // width

        if 0 <= index < length:
            explanation = (
                f"The input {name} was changed, first at element {index}. Inputs must come back as they were."
            )
            return Diagnosis(cause=Cause.INPUT_CHANGED, explanation=explanation)

        side = "before the start" if index < 0 else "past the end"
        explanation = f"A kernel wrote {side} of {name}: element {index} of {length}. Check the store's mask."
        return Diagnosis(cause=Cause.WROTE_PAST_END, explanation=explanation)


def poison(tensor: torch.Tensor) -> torch.Tensor:
    flat = tensor.view(-1)
    if tensor.is_floating_point() and tensor.itemsize > 1:
        flat.view(torch.int16).fill_(_OUTPUT_POISON)
    else:
        flat.view(torch.uint8).fill_(
            _BYTE_POISON.get(str(tensor.dtype).removeprefix("torch."), _INTEGER_POISON)
        )
    return tensor


def _guard_end(slot: Slot) -> int:
    return round_up(slot.offset + slot.size, ALIGNMENT) + GUARD_BYTES


def _bytes(image: torch.Tensor, slot: Slot) -> torch.Tensor:
    return image[slot.offset : slot.offset + slot.size]


def _elements(image: torch.Tensor, slot: Slot) -> torch.Tensor:
    return _bytes(image, slot).view(torch.uint8 if slot.dtype == "bool" else getattr(torch, slot.dtype))


def _tensor(image: torch.Tensor, slot: Slot) -> torch.Tensor:
    return laid_out(_elements(image, slot), slot)
