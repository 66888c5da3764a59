"""Where a recording's buffers lie on the virtual GPU, and what findings call them."""

from collections.abc import Sequence

import torch

from grader.devices.replay import variable_of
from grader.devices.virtual.findings import Label
from grader.devices.virtual.module import VirtualModule
from grader.messages import Slot
from grader.recording.schema import Recording, Scratch

# Buffers lie so far apart that no stray index reaches from one into another.
_FIRST_ADDRESS, _SPACING = 1 << 56, 1 << 37

_OUTPUT_ADVICE = "An output starts with arbitrary values, so set it before you add to it."


def address_of(number: int) -> int:
    return _FIRST_ADDRESS + number * _SPACING


def addresses_of(slots: Sequence[Slot], recording: Recording, modules: Sequence[VirtualModule]) -> list[int]:
    """A variable lies where its module has put it."""
    scratch = [
        variable_of(each, modules).data_ptr() if each.variable else address_of(number)
        for number, each in enumerate(recording.scratch, start=len(slots))
    ]
    return [*map(address_of, range(len(slots))), *scratch]


def labels_of(slots: Sequence[Slot], recording: Recording) -> list[Label]:
    arguments = (Label(slot.name, getattr(torch, slot.dtype).itemsize, _OUTPUT_ADVICE) for slot in slots)
    return [*arguments, *map(_label_of, recording.scratch)]


def _label_of(scratch: Scratch) -> Label:
    if scratch.line:
        advice = "Memory from torch.empty or cudaMalloc starts with arbitrary values."
        return Label(f"the buffer from line {scratch.line}", scratch.element_bytes, advice)

    advice = "Of what this call did not get from torch.empty, zeros, full or cudaMalloc, only 1 MB is kept."
    return Label("a table" if scratch.contents else "a buffer", advice=advice)
