"""What replaying means on any device: the buffers that a recording starts from, and its fills and copies."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cache

import torch

from grader.devices.arena import round_up
from grader.devices.protocol import Action, Module
from grader.recording.pointers import relocated
from grader.recording.schema import Configuration, Copy, Fill, Launch, Recording, Scratch, View

_ALIGNMENT = 512


def scratch_layout(recording: Recording) -> tuple[list[int], int]:
    """Each scratch buffer's offset in one allocation, and the size of that."""
    sizes = (0 if scratch.variable else round_up(scratch.size, _ALIGNMENT) for scratch in recording.scratch)
    *offsets, total = itertools.accumulate(sizes, initial=0)
    return offsets, total


def variable_of(scratch: Scratch, modules: Sequence[Module]) -> torch.Tensor:
    assert scratch.variable is not None
    memory = modules[scratch.variable.code].variable(scratch.variable.symbol)
    if len(memory) != scratch.size:
        raise ValueError("a recorded variable has another size")
    return memory


def restore_variables(modules: Sequence[Module]) -> None:
    """To how they were loaded, so that no replay finds another's work in them."""
    for module in modules:
        for memory, start in _starts(module):
            memory.zero_() if start is None else memory.copy_(start)


@cache
def _starts(module: Module) -> list[tuple[torch.Tensor, torch.Tensor | None]]:
    """The first call comes before the module's first launch. None stands for zeros."""
    return [(memory, memory.clone() if memory.any() else None) for memory in module.variables.values()]


def static_memory(recording: Recording, modules: Sequence[Module]) -> list[torch.Tensor]:
    """The variables that are not among the recording's buffers."""
    declared = {(each.variable.code, each.variable.symbol) for each in recording.scratch if each.variable}
    return [
        memory
        for number, module in enumerate(modules)
        for symbol, memory in module.variables.items()
        if (number, symbol) not in declared
    ]


def table_of(scratch: Scratch, addresses: Sequence[int]) -> torch.Tensor | None:
    """What the buffer starts with, if the recording says."""
    if not scratch.contents:
        return None

    (contents,) = relocated([scratch.contents], scratch.pointers, addresses)
    return torch.frombuffer(bytearray(contents), dtype=torch.uint8)


def configuration_of(launch: Launch, addresses: Sequence[int]) -> Configuration:
    parameters = relocated(launch.configuration.parameters, launch.pointers, addresses)
    return launch.configuration.model_copy(update={"parameters": tuple(parameters)})


def movement(step: Fill | Copy, buffers: Sequence[torch.Tensor] | Mapping[int, torch.Tensor]) -> Action:
    target = view_of(step.target, buffers[step.target.buffer])
    if isinstance(step, Fill):
        value = float(step.value) if target.is_floating_point() else int(step.value)
        return lambda: target.fill_(value)

    source = view_of(step.source, buffers[step.source.buffer])
    return lambda: target.copy_(source)


def view_of(view: View, buffer: torch.Tensor, dtype: torch.dtype | None = None) -> torch.Tensor:
    """`buffer` must have a storage of its own."""
    tensor = torch.empty(0, dtype=dtype or getattr(torch, view.dtype), device=buffer.device)
    return tensor.set_(buffer.untyped_storage(), view.offset, view.shape, view.strides)
