"""What the steps that torch runs mean for the record of which bytes are written."""

from collections.abc import Iterator, Sequence

import torch

from grader.devices.arena import INTEGERS
from grader.devices.replay import view_of
from grader.devices.virtual import core
from grader.recording.operators import read_by, written_by
from grader.recording.schema import Copy, Fill, Operator, View

States = Sequence[torch.Tensor | None]
"""For each buffer, a state for each byte, or None if all are written."""

_WRITTEN = 1
_OTHER_POISON = 0xA5


def note_written(step: Fill | Operator, states: States) -> None:
    for view in written_by(step) if isinstance(step, Operator) else (step.target,):
        if (written := states[view.buffer]) is not None:
            _mark(view, written)


def note_copied(step: Copy, states: States, arguments: Sequence[torch.Tensor]) -> None:
    """A copy of what nothing wrote is unwritten too. That is no fault yet, since nothing may ever need it."""
    source, target = states[step.source.buffer], step.target
    copied = None if source is None else _by_element(step.source, source).clone()
    if copied is None or (is_whole := copied == _all_written(step.source)).all():
        if (written := states[target.buffer]) is not None:
            _mark(target, written)
        return

    if step.source.dtype != target.dtype:
        copied = is_whole * _all_written(target)
    if (written := states[target.buffer]) is not None:
        _by_element(target, written).copy_(copied)

    # As a number, the scratch's poison is -1, true or NaN, and any of those may be the right answer.
    if target.buffer < len(arguments):
        arrived = torch.full_like(arguments[target.buffer], _WRITTEN)
        _by_element(target, arrived).copy_(copied)
        arguments[target.buffer][arrived != _WRITTEN] = _OTHER_POISON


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
    _by_element(view, states).fill_(_all_written(view))
    return states


def _by_element(view: View, states: torch.Tensor) -> torch.Tensor:
    return view_of(view, states, INTEGERS[_width(view)])


def _all_written(view: View) -> int:
    return int.from_bytes(bytes([_WRITTEN]) * _width(view))


def _width(view: View) -> int:
    return min(int(getattr(torch, view.dtype).itemsize), 8)
