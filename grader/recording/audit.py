"""Refuse a recording that no honest runner could have made.

Trust boundary: a recording comes from the learner's process. The schema has fixed its types and lengths.
This checks that all its references stay within it, before the replayer acts on them.
"""

import math
from collections.abc import Sequence

import torch

from grader.recording.operators import OperatorError, resolve
from grader.recording.schema import (
    MAX_CLUSTER,
    MAX_CONSTANT_BYTES,
    MAX_GRID,
    MAX_THREADS,
    Copy,
    Fill,
    Launch,
    Operator,
    Pointer,
    Recording,
    View,
)

_MAX_SHARED_BYTES = 1 << 20
_MAX_PARAMETER_BYTES = 32 << 10
_DTYPES = {name: value for name, value in vars(torch).items() if isinstance(value, torch.dtype)}


class ForgedRecordingError(Exception):
    pass


def audit(recording: Recording, argument_sizes: Sequence[int]) -> None:
    sizes = [*argument_sizes, *(scratch.size for scratch in recording.scratch)]
    tables = [scratch for scratch in recording.scratch if scratch.contents is not None]
    _require(all(len(table.contents or b"") == table.size for table in tables), "a table of the wrong size")
    _require(sum(table.size for table in tables) <= MAX_CONSTANT_BYTES, "too many tables")
    for scratch in recording.scratch:
        _audit_pointers(scratch.pointers, [scratch.contents or b""], sizes)

    variables = [scratch.variable for scratch in recording.scratch if scratch.variable]
    _require(all(each.code < len(recording.code) for each in recording.kernels), "a kernel without code")
    _require(all(each.code < len(recording.code) for each in variables), "a variable without code")
    _require(all(each.chosen < len(each.configurations) for each in recording.tunings), "an unknown choice")

    for step in recording.steps:
        if isinstance(step, Fill):
            _audit_view(step.target, sizes)
        elif isinstance(step, Copy):
            _audit_view(step.source, sizes)
            _audit_view(step.target, sizes)
        elif isinstance(step, Operator):
            _audit_operator(step, sizes)
        else:
            _audit_launch(step, len(recording.kernels), sizes)


def _audit_operator(step: Operator, sizes: Sequence[int]) -> None:
    for view in step.views:
        _audit_view(view, sizes)
    try:
        resolve(step)
    except OperatorError as error:
        raise ForgedRecordingError(f"a recording with {error}") from None


def _audit_view(view: View, sizes: Sequence[int]) -> None:
    _require(view.buffer < len(sizes) and view.dtype in _DTYPES, "an unknown buffer")
    _require(len(view.shape) == len(view.strides), "a view with too few strides")

    last = view.offset + sum(
        (length - 1) * stride for length, stride in zip(view.shape, view.strides, strict=True)
    )
    _require(
        0 in view.shape or (last + 1) * _DTYPES[view.dtype].itemsize <= sizes[view.buffer],
        "a view outside its buffer",
    )


def _audit_launch(launch: Launch, kernels: int, sizes: Sequence[int]) -> None:
    configuration = launch.configuration
    _require(launch.kernel < kernels, "an unknown kernel")
    _require(
        all(1 <= size <= limit for size, limit in zip(configuration.grid, MAX_GRID, strict=True)),
        "an impossible grid",
    )
    _require(1 <= math.prod(configuration.block) <= MAX_THREADS, "an impossible block")
    _require(
        configuration.shared_bytes <= _MAX_SHARED_BYTES
        and 1 <= math.prod(configuration.cluster) <= MAX_CLUSTER,
        "an impossible launch",
    )
    _require(sum(map(len, configuration.parameters)) <= _MAX_PARAMETER_BYTES, "too many parameters")
    _audit_pointers(launch.pointers, configuration.parameters, sizes)


def _audit_pointers(pointers: Sequence[Pointer], parts: Sequence[bytes], sizes: Sequence[int]) -> None:
    for pointer in pointers:
        _require(
            pointer.parameter < len(parts) and pointer.position + 8 <= len(parts[pointer.parameter]),
            "a pointer outside the parameters",
        )
        _require(
            pointer.buffer < len(sizes) and pointer.offset <= sizes[pointer.buffer],
            "a pointer outside its buffer",
        )


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise ForgedRecordingError(f"a recording with {fault}")
