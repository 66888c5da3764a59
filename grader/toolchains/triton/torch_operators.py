"""Runs an operator that the problem allows, and makes a step of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from pydantic import ValidationError
from torch.utils._pytree import tree_leaves

from grader.recording.operators import OperatorError, as_operand, resolve
from grader.recording.recorder import Recorder
from grader.recording.schema import Operator, View
from grader.toolchains.protocol import SolveError


def record_operator(
    recorder: Recorder, operation: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """Raises OperatorError, before the operator has run, if the replayer would refuse it."""
    if recorder.is_dry:
        raise SolveError("An operator cannot run without data.")

    parameters = operation._schema.arguments
    values = {parameter.name: value for parameter, value in zip(parameters, args, strict=False)} | dict(
        kwargs
    )
    outs = {each.name: values.pop(each.name) for each in parameters if each.is_out}
    tensors = [leaf for leaf in tree_leaves((values, outs)) if isinstance(leaf, torch.Tensor)]
    device = next(tensor.device for tensor in tensors if recorder.needs_steps(tensor))

    def view(tensor: torch.Tensor) -> View:
        # A number or a list of indices may come as a tensor on the host.
        return recorder.view(tensor.to(device))

    try:
        step = Operator(
            line=recorder.line(),
            name=operation.overloadpacket.__name__,
            overload=operation._schema.overload_name or "default",
            arguments={name: as_operand(value, view) for name, value in values.items()},
            tf32_products=torch.backends.cuda.matmul.fp32_precision == "tf32",
            tf32_convolutions=torch.backends.cudnn.conv.fp32_precision == "tf32",  # type: ignore[attr-defined]
        )
    except ValidationError:
        raise OperatorError("too many arguments, or too long a one") from None
    resolve(step)

    returned = operation(*args, **kwargs)

    # An `out` may have been resized.
    arguments = step.arguments | {name: view(out) for name, out in outs.items()}
    operands = {tensor.untyped_storage() for tensor in tensors}
    results = tuple(
        None if result.untyped_storage() in operands else _fresh(recorder, result)
        for result in (returned if isinstance(returned, tuple) else (returned,))
    )
    recorder.add(step.model_copy(update={"arguments": arguments, "results": results}))
    return returned


def _fresh(recorder: Recorder, result: torch.Tensor) -> View:
    recorder.allocated(result)
    return recorder.view(result)
