"""What torch has done in a recording must be what the problem allows."""

import math

from grader.judge.rejection import violation
from grader.operators import ARITHMETIC, family_of
from grader.problems.spec import Spec
from grader.recording.operators import read_by, written_by
from grader.recording.schema import Copy, Fill, Launch, Operator, Recording

# Enough to finish a result, and too few to go through a tensor element by element.
_MAX_ARITHMETIC_STEPS = 64


def check_torch_steps(spec: Spec, recording: Recording) -> None:
    """Arithmetic may finish what kernels have computed. In a case with N = 1 it could also do their work.

    So it may not read an input, or a copy that no kernel has had, unless that always has one element.
    """
    untouched = {
        number: tensor.name
        for number, tensor in enumerate(spec.tensors)
        if tensor.role != "out" and not (tensor.index or tensor.has_one_element)
    }
    read_only = {number for number, tensor in enumerate(spec.tensors) if tensor.role == "in"}
    allowed, arithmetic = spec.rules.allowed_operators, 0

    for step in recording.steps:
        if isinstance(step, Launch):
            for buffer in {pointer.buffer for pointer in step.pointers} - read_only:
                untouched.pop(buffer, None)
        elif not isinstance(step, Operator):
            _check_movement(spec, step)
            if isinstance(step, Copy) and step.source.buffer in untouched:
                untouched[step.target.buffer] = untouched[step.source.buffer]
        elif family_of(step.name) in allowed:
            for view in written_by(step):
                untouched.pop(view.buffer, None)
        else:
            arithmetic += 1
            _check_arithmetic(spec, step, untouched, arithmetic)


def _check_movement(spec: Spec, step: Fill | Copy) -> None:
    is_conversion = isinstance(step, Copy) and step.source.dtype != step.target.dtype
    if (use := "convert" if is_conversion else step.kind) not in spec.rules.torch:
        raise violation(
            "torch", f"In this problem torch may not {use} the data. Do that in a kernel.", step.line
        )


def _check_arithmetic(spec: Spec, step: Operator, untouched: dict[int, str], count: int) -> None:
    name = family_of(step.name)
    is_arithmetic = name in ARITHMETIC and all(math.prod(view.shape) == 1 for view in step.views)
    inputs = [untouched[view.buffer] for view in read_by(step) if view.buffer in untouched]

    if not (is_arithmetic and spec.allows_scalar_arithmetic):
        fault = f"torch computes on the data here ({name})."
    elif inputs:
        fault = (
            f"torch computes on the input {inputs[0]} here ({name}), and may only finish a kernel's result."
        )
    elif count > _MAX_ARITHMETIC_STEPS:
        fault = f"torch does more than {_MAX_ARITHMETIC_STEPS} operations on single elements."
    else:
        return
    raise violation("torch", f"{fault} That work belongs in a kernel.", step.line)
