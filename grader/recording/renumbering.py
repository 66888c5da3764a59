"""Lets an argument's buffer take the place of one of scratch, which is how `solve` returns an output."""

from collections.abc import Mapping
from typing import Any

from grader.recording.schema import Copy, Fill, Launch, Operator, Pointer, Recording, Scratch, View


def with_scratch_replaced(recording: Recording, arguments: int, replacements: Mapping[int, int]) -> Recording:
    """`arguments` is the number of buffers before the scratch."""
    if not replacements:
        return recording

    kept = {
        number: each for number, each in enumerate(recording.scratch, arguments) if number not in replacements
    }
    numbers = {old: new for new, old in enumerate([*range(arguments), *kept])} | dict(replacements)

    def renumbered(value: Any) -> Any:
        if isinstance(value, View | Pointer):
            return value.model_copy(update={"buffer": numbers[value.buffer]})
        if isinstance(value, Launch | Fill | Copy | Operator | Scratch):
            return value.model_copy(update=renumbered(dict(value)))
        if isinstance(value, dict):
            return {name: renumbered(item) for name, item in value.items()}
        return tuple(map(renumbered, value)) if isinstance(value, tuple) else value

    return recording.model_copy(
        update=renumbered({"steps": recording.steps, "scratch": tuple(kept.values())})
    )
