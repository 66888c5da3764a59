"""A learner's own inputs, checked against a problem's signature. docs/custom-inputs.md lists the forms.

The web process imports this module, so it uses neither torch nor NumPy.
"""

import math
import sys
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from grader.problems.pasted import MAX_ELEMENTS, PasteError, read_value, read_word
from grader.problems.sizes import ShapeError, bind_sizes, evaluate, names_in
from grader.problems.spec import DType, ScalarArgument, Spec, TensorArgument

MAX_STRING_LENGTH = 256

Shape = tuple[int, ...]

_INTEGER_RANGES: dict[DType, tuple[int, int]] = {
    "int64": (-(2**63), 2**63 - 1),
    "int32": (-(2**31), 2**31 - 1),
    "int16": (-(2**15), 2**15 - 1),
    "int8": (-128, 127),
    "uint8": (0, 255),
}
# As they are printed. Each rounds to the largest finite value of its dtype.
_LARGEST_FLOATS: dict[DType, float] = {
    "float64": sys.float_info.max,
    "float32": 3.4028235e38,
    "bfloat16": 3.39e38,
    "float16": 65504,
    "float8_e5m2": 57344,
    "float8_e4m3fn": 448,
}


class InputError(ValueError):
    """The message names `argument`, and is meant for the learner."""

    def __init__(self, argument: str, message: str) -> None:
        super().__init__(message)
        self.argument = argument


def parse_inputs(spec: Spec, values: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """Turn JSON or pasted text into nested lists and scalars, in the signature's order.

    Raises `InputError`. Parsing the result again changes nothing.
    """
    _check_names(spec, values)

    parsed: dict[str, JsonValue] = {}
    shapes: dict[str, Shape] = {}
    for argument in spec.inputs:
        name = argument.name
        try:
            if isinstance(argument, TensorArgument):
                parsed[name], shapes[name] = _parse_tensor(argument, values[name])
            else:
                parsed[name] = _parse_scalar(argument, values[name])
        except PasteError as error:
            raise InputError(name, f"{name} {error}") from None

    _check_sizes(spec, shapes, {name: int(str(parsed[name])) for name in spec.scalar_sizes})
    return parsed


def _check_names(spec: Spec, values: Mapping[str, JsonValue]) -> None:
    names = [argument.name for argument in spec.inputs]
    listing = f"The inputs are {', '.join(names)}."

    for name in values:
        if name not in names:
            shown = repr(name[:40])
            raise InputError(shown[1:-1], f"{shown} is not an input of this problem. {listing}")
    for name in names:
        if values.get(name) is None:
            raise InputError(name, f"{name} is missing. {listing}")


def _parse_tensor(argument: TensorArgument, value: JsonValue) -> tuple[JsonValue, Shape]:
    name, dtype = argument.name, argument.dtypes[0]
    if isinstance(value, str):
        value = read_value(value)
    shape = _leading_shape(argument, value)

    def checked(part: JsonValue, index: Shape) -> JsonValue:
        place = name + "".join(f"[{position}]" for position in index)
        if len(index) == len(shape):
            return _number(name, place, part, dtype)

        length = shape[len(index)]
        if not isinstance(part, list) or len(part) != length:
            first = name + "[0]" * len(index)
            found = f"has length {len(part)}" if isinstance(part, list) else f"is {_describe(part)}"
            raise InputError(name, f"{name} is ragged: {first} has length {length}, but {place} {found}.")
        return [checked(item, (*index, position)) for position, item in enumerate(part)]

    return checked(value, ()), shape


def _leading_shape(argument: TensorArgument, value: JsonValue) -> Shape:
    """The shape that the first element on each axis promises."""
    name, rank = argument.name, len(argument.shape)
    shape: list[int] = []
    while isinstance(value, list) and len(shape) <= rank:
        if not value:
            raise InputError(name, f"{name}{'[0]' * len(shape)} is empty.")
        shape.append(len(value))
        value = value[0]

    if len(shape) != rank:
        example = "[" * rank + ("1, 2" if rank else "1") + "]" * rank
        found = "is nested deeper" if len(shape) > rank else f"has the shape {shape}"
        raise InputError(
            name,
            f"{name} must have the shape [{', '.join(argument.shape)}], written like {example}, "
            f"but it {found if shape else f'is {_describe(value)}'}.",
        )
    if math.prod(shape) > MAX_ELEMENTS:
        raise InputError(name, f"{name} has more than the limit of {MAX_ELEMENTS:,} elements.")
    return tuple(shape)


def _parse_scalar(argument: ScalarArgument, value: JsonValue) -> JsonValue:
    name = argument.name
    if argument.type == "str":
        return _string(argument, value)

    if isinstance(value, str):
        value = read_value(value)
    if argument.type != "bool":
        return _number(name, name, value, "int64" if argument.type == "int" else "float64")

    if not isinstance(value, bool):
        raise InputError(name, f"{name} must be true or false, but it is {_describe(value)}.")
    return value


def _string(argument: ScalarArgument, value: JsonValue) -> str:
    name = argument.name
    if not isinstance(value, str):
        wanted = f"one of {', '.join(argument.choices)}" if argument.choices else "a string"
        raise InputError(name, f"{name} must be {wanted}, but it is {_describe(value)}.")

    if not argument.choices:
        if len(value) > MAX_STRING_LENGTH or not value.isprintable():
            raise InputError(name, f"{name} must be at most {MAX_STRING_LENGTH} printable characters.")
        return value.strip("\"' ")

    word = value if value in argument.choices else read_word(value)
    if word not in argument.choices:
        choices = ", ".join(argument.choices)
        raise InputError(name, f"{name} must be one of {choices}, but it is {_describe(word)}.")
    return word


def _number(name: str, place: str, value: JsonValue, dtype: DType) -> int | float:
    def refusal(requirement: str) -> InputError:
        return InputError(name, f"{place} must be {requirement}, but it is {_describe(value)}.")

    if dtype == "bool":
        if value not in (0, 1):
            raise refusal("true or false, or 1 or 0")
        return bool(value)

    if isinstance(value, bool) or not isinstance(value, int | float):
        raise refusal("a number")
    if isinstance(value, float) and not math.isfinite(value):
        raise refusal("finite")

    if dtype in _LARGEST_FLOATS:
        if abs(value) > _LARGEST_FLOATS[dtype]:
            raise refusal(f"within ±{_LARGEST_FLOATS[dtype]:.8g} to fit {dtype}")
        return float(value)

    lowest, highest = _INTEGER_RANGES[dtype]
    if value != int(value):
        raise refusal(f"a whole number to fit {dtype}")
    if not lowest <= value <= highest:
        raise refusal(f"between {lowest} and {highest} to fit {dtype}")
    if isinstance(value, float) and abs(value) >= 2**53:
        raise refusal("written as a plain integer to keep all its digits")
    return int(value)


def _check_sizes(spec: Spec, shapes: Mapping[str, Shape], scalars: Mapping[str, int]) -> None:
    try:
        sizes = bind_sizes({tensor.name: tensor.shape for tensor in spec.tensors}, shapes, scalars)
        outputs = {output: [evaluate(size, sizes) for size in output.shape] for output in spec.outputs}
    except ShapeError as error:
        tensor = next(tensor for tensor in spec.tensors if tensor.name == error.argument)
        others = [name for name in _sources_of_sizes(spec, tensor) if name != tensor.name]
        advice = f" It must agree with {' and '.join(others)}." if others else ""
        raise InputError(tensor.name, f"{error}.{advice}") from None
    except ValueError as error:
        names = [*scalars, *shapes]
        raise InputError(names[0], f"With {_giving(spec, names)}, {error}.") from None

    for output, shape in outputs.items():
        if min(shape, default=1) < 1:
            fault = "is empty"
        elif math.prod(shape) > MAX_ELEMENTS:
            fault = f"has more than the limit of {MAX_ELEMENTS:,} elements"
        else:
            continue

        sources = _sources_of_sizes(spec, output) or [output.name]
        raise InputError(
            sources[0],
            f"With {_giving(spec, sources)}, the output {output.name} {fault}: "
            f"its shape is [{', '.join(output.shape)}] = {shape}.",
        )


def _sources_of_sizes(spec: Spec, tensor: TensorArgument) -> list[str]:
    """The inputs that give a value to the sizes in the shape of `tensor`, scalars first."""
    named = names_in(" ".join(tensor.shape))
    sources = {source for size, source in spec.size_origins.items() if size in named}
    return [name for name in (*spec.scalar_sizes, *(each.name for each in spec.tensors)) if name in sources]


def _giving(spec: Spec, sources: Sequence[str]) -> str:
    kinds = {
        "value": [name for name in sources if name in spec.scalar_sizes],
        "shape": [name for name in sources if name not in spec.scalar_sizes],
    }
    return " and ".join(f"this {kind} of {' and '.join(names)}" for kind, names in kinds.items() if names)


def _describe(value: JsonValue) -> str:
    match value:
        case list():
            return "a list"
        case dict():
            return "an object"
        case None:
            return "null"
        case str():
            return repr(value[:30])
        case int() if abs(value) >= 10**30:
            return "a number of more than 30 digits"
    return str(value)
