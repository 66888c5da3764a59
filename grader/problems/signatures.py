"""How `solve` is declared in each language."""

from collections.abc import Iterator
from typing import NamedTuple

from grader.languages import Language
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
}


class CudaParameter(NamedTuple):
    type: str
    name: str


def signature(spec: Spec, language: Language) -> str:
    if language is Language.TRITON:
        return f"solve({', '.join(argument.name for argument in spec.arguments)})"
    return cuda_declaration(cuda_parameters(spec))


def cuda_declaration(parameters: tuple[CudaParameter, ...]) -> str:
    return f'extern "C" void solve({", ".join(map(" ".join, parameters))})'


def cuda_parameters(spec: Spec) -> tuple[CudaParameter, ...]:
    """The arguments, then the named sizes, since a pointer has no shape."""
    parameters = []
    for argument in spec.arguments:
        if isinstance(argument, TensorArgument):
            pointer = f"{'const ' * (argument.role == 'in')}{_ELEMENT_TYPES[argument.dtypes[0]]}*"
            parameters.append(CudaParameter(pointer, argument.name))
        else:
            parameters.append(CudaParameter(argument.type, argument.name))
    return (*parameters, *(CudaParameter("int", size) for size in named_sizes(spec)))


def named_sizes(spec: Spec) -> tuple[str, ...]:
    """In the order in which the shapes first name them."""
    sizes = (size for tensor in spec.tensors for size in tensor.shape if size.isidentifier())
    return tuple(dict.fromkeys(sizes))


def cuda_faults(spec: Spec) -> Iterator[str]:
    """What keeps a problem from having one C signature."""
    for argument in spec.arguments:
        if isinstance(argument, TensorArgument):
            if len(argument.dtypes) > 1:
                yield f"{argument.name} has several dtypes, and a pointer has one"
        elif argument.type == "str":
            yield f"{argument.name} is a string, which CUDA C++ solutions cannot take"
        if argument.name in named_sizes(spec):
            yield f"{argument.name} names both an argument and a size"

    if spec.rules.requires:
        yield "rules.requires names features that only Triton has"
