"""A call of a torch operator, turned into a step and back.

Trust boundary: a step comes from the learner's process, and the replayer, which has the clock, hands it to
torch. `resolve` lets through only a listed operator, with plain arguments of the types that it declares.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch

from grader.operators import OPERATORS, family_of
from grader.recording.schema import Operand, Operator, Plain, View

_DTYPES = {
    name: getattr(torch, name)
    for name in (
        *("float64", "float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"),
        *("int64", "int32", "int16", "int8", "uint8", "bool"),
    )
}
_PARSERS: dict[str, Callable[[str], object]] = {
    "bool": {"True": True, "False": False}.__getitem__,
    "int": int,
    "float": float,
    "str": str,
    "dtype": _DTYPES.__getitem__,
}

# What a parameter of each of torch's types may be given. It takes a number for a tensor, as in x + 1.
_NUMBERS = ("bool", "int", "float")
_ACCEPTED = {
    "TensorType": ("tensor", *_NUMBERS),
    "NumberType": _NUMBERS,
    "FloatType": ("int", "float"),
    "IntType": ("int",),
    "SymIntType": ("int",),
    "BoolType": ("bool",),
    "StringType": ("str",),
    "ScalarTypeType": ("dtype",),
}

# torch looks at these tensors on the host, which a graph cannot do.
_READ_ON_THE_HOST = {"masked_fill": "value", "index_fill": "value", "searchsorted": "sorter"}


class OperatorError(ValueError):
    """Why a call cannot be a step."""


def as_operand(value: Any, view: Callable[[torch.Tensor], View]) -> Any:
    if isinstance(value, list | tuple):
        return tuple(as_operand(item, view) for item in value)
    if isinstance(value, torch.Tensor):
        return view(value)
    if value is None:
        return None
    if type(value).__name__ not in _PARSERS:
        raise OperatorError(f"an argument of type {type(value).__name__}")
    return Plain.model_validate({"type": type(value).__name__, "text": str(value).removeprefix("torch.")})


def resolve(step: Operator) -> Any:
    """torch's operator, if it is safe to call with the step's arguments."""
    overload = _overload_of(step)
    parameters = {parameter.name: parameter for parameter in overload._schema.arguments}
    for name, argument in step.arguments.items():
        if name not in parameters or not _fits(argument, parameters[name].real_type):
            raise OperatorError(f"an argument {name} that cannot be replayed")

    if not step.views or any(view.dtype not in _DTYPES for view in step.views):
        raise OperatorError("tensors of a type that cannot be replayed")
    if any(view.dtype in ("bool", "uint8") for view in views_in(step.arguments.get("indices"))):
        raise OperatorError("a mask as an index, for which the host must read the data")
    if (name := _READ_ON_THE_HOST.get(family_of(step.name), "")) and views_in(step.arguments.get(name)):
        raise OperatorError(f"a tensor as its {name}, which torch reads on the host")
    if isinstance(dropout := step.arguments.get("dropout_p"), Plain) and _value_of(dropout):
        raise OperatorError("random numbers")
    return overload


def values_of(step: Operator, tensor: Callable[[View], torch.Tensor]) -> Mapping[str, object]:
    """The arguments, as torch takes them."""

    # If this called itself it would be a cycle, which keeps the operands' memory until Python collects it.
    def value_of(operand: Operand) -> object:
        if isinstance(operand, View):
            return tensor(operand)
        return None if operand is None else _value_of(operand)

    return {
        name: list(map(value_of, argument)) if isinstance(argument, tuple) else value_of(argument)
        for name, argument in step.arguments.items()
    }


def read_by(step: Operator) -> Iterator[View]:
    for parameter in _overload_of(step)._schema.arguments:
        if not parameter.is_out:
            yield from views_in(step.arguments.get(parameter.name))


def written_by(step: Operator) -> Iterator[View]:
    yield from views_in(step.results)
    for parameter in _overload_of(step)._schema.arguments:
        if parameter.alias_info and parameter.alias_info.is_write:
            yield from views_in(step.arguments.get(parameter.name))


def views_in(argument: Operand | tuple[Operand, ...]) -> list[View]:
    items = argument if isinstance(argument, tuple) else (argument,)
    return [item for item in items if isinstance(item, View)]


def _overload_of(step: Operator) -> Any:
    packet = getattr(torch.ops.aten, step.name, None) if family_of(step.name) in OPERATORS else None
    if packet is None or step.overload not in packet.overloads():
        raise OperatorError("an unknown operator")

    # TorchScript has namesakes for lists and strings, and where(condition) gives a list of indices.
    overload = getattr(packet, step.overload)
    gives_tensors = {result.type.kind() for result in overload._schema.returns} == {"TensorType"}
    if not (gives_tensors and torch._C._dispatch_has_kernel(overload.name())):
        raise OperatorError("an operator whose result is no tensor of a known shape")
    return overload


def _fits(argument: Operand | tuple[Operand, ...], declared: Any) -> bool:
    if declared.kind() == "OptionalType":
        return argument is None or _fits(argument, declared.getElementType())
    if isinstance(argument, tuple):
        return declared.kind() == "ListType" and all(
            _fits(item, declared.getElementType()) for item in argument
        )
    if isinstance(argument, Plain):
        _value_of(argument)
        return argument.type in _ACCEPTED.get(declared.kind(), ())
    return argument is not None and "tensor" in _ACCEPTED.get(declared.kind(), ())


def _value_of(plain: Plain) -> object:
    try:
        return _PARSERS[plain.type](plain.text)
    except (KeyError, ValueError):
        raise OperatorError(f"an argument that is no {plain.type}") from None
