"""How `solve` is declared in each language."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from grader.languages import Language
from grader.problems.sizes import evaluate
from grader.problems.spec import DType, Spec, TensorArgument

_ELEMENT_TYPES: dict[DType, str] = {
    "float64": "double",
    "float32": "float",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float8_e4m3fn": "__nv_fp8_e4m3",
    "float8_e5m2": "__nv_fp8_e5m2",
    "int64": "int64_t",
    "int32": "int",
    "int16": "int16_t",
    "int8": "int8_t",
    "uint8": "uint8_t",
    "bool": "bool",
}

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class CudaParameter(NamedTuple):
    type: str
    name: str
    value: str
    """An argument's name, a stride such as `x.stride(0)`, `x.dtype`, or an expression in the sizes."""

    choices: tuple[str, ...] = ()
    """For a string or a dtype, which is passed as its place among these."""


def signature(spec: Spec, language: Language) -> str:
    if spec.kernelbench:
        inputs = spec.parameters[: len(spec.parameters) - len(spec.kernelbench.weights)]
        return f"ModelNew.forward({', '.join(inputs)}) -> {', '.join(spec.returned)}"
    if language is Language.TRITON:
        returned = ", ".join(spec.returned)
        result = f" -> ({returned})" if len(spec.returned) > 1 else f" -> {returned}" * bool(returned)
        return f"solve({', '.join(spec.parameters)}){result}"
    return cuda_declaration(cuda_parameters(spec))


def cuda_declaration(parameters: tuple[CudaParameter, ...]) -> str:
    return f'extern "C" void solve({", ".join(f"{each.type} {each.name}" for each in parameters)})'


def cuda_parameters(spec: Spec) -> tuple[CudaParameter, ...]:
    """Unless the problem lists them: the arguments, then what pointers lack: sizes, strides and a dtype."""
    types: dict[str, str] = {}
    choices: dict[str, tuple[str, ...]] = {}
    for argument in spec.arguments:
        if isinstance(argument, TensorArgument):
            element = "void" if len(argument.dtypes) > 1 else _ELEMENT_TYPES[argument.dtypes[0]]
            types[argument.name] = f"{'const ' * (argument.role == 'in')}{element}*"
        elif argument.type == "str":
            types[argument.name], choices[argument.name] = "int", argument.choices
        else:
            types[argument.name] = argument.type

    strides, dtypes = _strides(spec), _dtypes(spec)
    entries = [*types, *_named_sizes(spec), *(f"{name} = {stride}" for stride, name in strides.items())]
    entries += [f"dtype = {dtype}" for dtype in dtypes][:1]
    types |= dict.fromkeys(strides, "int64_t")
    choices |= dtypes

    parameters = []
    for entry in spec.cuda_parameters or entries:
        name, _, value = (part.strip() for part in entry.partition("="))
        value = value or name
        parameters.append(CudaParameter(types.get(value, "int"), name, value, choices.get(value, ())))
    return tuple(parameters)


def beyond_cuda_int(inputs: Mapping[str, object]) -> str | None:
    """The name of a scalar that a CUDA `solve` would get only the low bits of."""
    scalars = ((name, value) for name, value in inputs.items() if isinstance(value, int))
    return next((name for name, value in scalars if not -(2**31) <= value < 2**31), None)


def is_default_cuda_call(spec: Spec) -> bool:
    """Whether a CUDA `solve` gets what it would without `cuda_parameters`, whatever the names."""
    default = cuda_parameters(spec.model_copy(update={"cuda_parameters": ()}))
    return [each.value for each in cuda_parameters(spec)] == [each.value for each in default]


def dtype_of(tensor: str) -> str:
    return f"{tensor}.dtype"


def _dtypes(spec: Spec) -> dict[str, tuple[str, ...]]:
    """Of the tensors that may have several."""
    return {dtype_of(tensor.name): tensor.dtypes for tensor in spec.tensors if len(tensor.dtypes) > 1}


def stride_of(tensor: str, axis: int) -> str:
    return f"{tensor}.stride({axis})"


def _strides(spec: Spec) -> dict[str, str]:
    """Each with the name that it has by default."""
    views = (tensor for tensor in spec.tensors if tensor.strided)
    axes = ((view.name, axis) for view in views for axis in range(len(view.shape)))
    return {stride_of(name, axis): f"{name}_stride{axis}" for name, axis in axes}


def _named_sizes(spec: Spec) -> list[str]:
    """In the order in which the shapes first name them, with those that are never a whole axis last."""
    axes = (size for tensor in spec.tensors for size in tensor.shape if size.isidentifier())
    return [size for size in dict.fromkeys([*axes, *spec.size_origins]) if size not in spec.scalar_sizes]


def cuda_faults(spec: Spec) -> Iterator[str]:
    """What keeps a problem from having one C signature."""
    for argument in spec.arguments:
        if argument.role == "scalar" and argument.type == "str" and not argument.choices:
            yield f"{argument.name} is a string, which CUDA C++ solutions can take only if it has choices"
        if argument.name in _named_sizes(spec):
            yield f"{argument.name} names both an argument and a size"

    if not spec.cuda_parameters and [each.name for each in cuda_parameters(spec)].count("dtype") > 1:
        yield "dtype names both an argument and the pointers' type. Rename one in cuda_parameters"
    if spec.rules.requires:
        yield "rules.requires names features that only Triton has"


def listed_parameter_faults(spec: Spec) -> Iterator[str]:
    """In `cuda_parameters`."""
    parameters = cuda_parameters(spec)
    names, values = [each.name for each in parameters], [each.value for each in parameters]
    arguments = [argument.name for argument in spec.arguments]

    yield from (f"{name} must be passed once" for name in arguments if values.count(name) != 1)
    yield from (f"two parameters are named {name}" for name in sorted(set(names)) if names.count(name) > 1)
    if (dtypes := _dtypes(spec)) and not set(dtypes) & set(values):
        yield f'"dtype = {next(iter(dtypes))}" must be passed, to say what the void pointers hold'
    for parameter in parameters:
        if not _IDENTIFIER.fullmatch(parameter.name):
            yield f'{parameter.name!r} is no name. Write an entry as "N", "input = x" or "count = M * N"'
        elif ".stride" in parameter.value:
            if parameter.value not in _strides(spec):
                yield f"{parameter.value} is no stride of a strided input"
        elif parameter.value.endswith(".dtype"):
            if parameter.value not in dtypes:
                yield f"{parameter.value} is not that of a tensor with several dtypes"
        elif parameter.value not in arguments:
            try:
                evaluate(parameter.value, dict.fromkeys(spec.size_origins, 1024))
            except ValueError as error:
                yield str(error)
