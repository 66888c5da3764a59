"""What the steps that torch runs mean for the record of which bytes are written."""

from collections.abc import Iterator, Sequence

import torch

from grader.devices.replay import view_of
from grader.devices.virtual import core
from grader.recording.operators import read_by, written_by
from grader.recording.schema import Copy, Fill, Operator, View

States = Sequence[torch.Tensor | None]
"""For each buffer, a state for each byte, or None if all are written."""

_WRITTEN = 1
_INTEGERS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def note_written(step: Fill | Copy | Operator, states: States) -> None:
    for view in written_by(step) if isinstance(step, Operator) else (step.target,):
        if (written := states[view.buffer]) is not None:
            _mark(view, written)


def unwritten_reads(step: Operator, states: States) -> Iterator[tuple[core.Finding, torch.Tensor]]:
    """A finding for each operand that is not wholly written, with the places of those bytes in its buffer."""
    for view in read_by(step):
        if (written := states[view.buffer]) is None:
            continue

        places = (_mark(view, written.clone()) != written).nonzero()[:, 0]
        if len(places):
            party = core.Party(line=step.line or 0, thread=core.NO_THREAD)
            place = {"region": view.buffer, "offset": int(places[0]), "detail": step.label.encode()}
            yield core.Finding(core.Trouble.UNWRITTEN_READ, party, **place), places


def _mark(view: View, states: torch.Tensor) -> torch.Tensor:
    width = min(getattr(torch, view.dtype).itemsize, 8)
    view_of(view, states, _INTEGERS[width]).fill_(int.from_bytes(bytes([_WRITTEN]) * width))
    return states
