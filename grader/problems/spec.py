"""The schema of problem.toml. docs/problem-format.md describes each key."""

import difflib
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator

from grader.counters import Counter
from grader.frozen import Frozen
from grader.operators import OPERATORS
from grader.problems.sizes import evaluate, names_in, size_sources

DType = Literal[
    "float64",
    "float32",
    "float16",
    "bfloat16",
    "float8_e4m3fn",
    "float8_e5m2",
    "int64",
    "int32",
    "int16",
    "int8",
    "uint8",
    "bool",
]
TorchUse = Literal["fill", "copy", "convert"]
Feature = Literal["autotune", "block_pointers"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]

FEATURE_NAMES: dict[Feature, str] = {
    "autotune": "triton.autotune with at least two configurations",
    "block_pointers": "block pointers or tensor descriptors",
}


class TensorArgument(Frozen):
    name: Name
    role: Literal["in", "out", "inout"]
    shape: tuple[str, ...]
    dtypes: tuple[DType, ...] = Field(("float32",), min_length=1)
    """All arguments that list several share one of them in each case."""

    index: bool = False
    """The launcher may read it on the host, so it keeps its values in a replay."""

    exact: bool = False
    """Compared without tolerance. Integer outputs always are."""

    returned: bool = False
    """A Triton `solve` allocates and returns it, and is not given it."""

    checker: Name | None = None
    """The function in reference.py that judges this output, which has more than one right answer."""

    range: tuple[str, str] | None = None
    """The least and the greatest value of an integer output that its checker is given."""

    strided: bool = False
    """The input reaches `solve` with the strides and the offset that its case gave it."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.strided and (self.role != "in" or self.index):
            raise ValueError(f'{self.name} can be strided only if its role is "in" and it is no index')
        if self.returned and self.role != "out":
            raise ValueError(f'{self.name} can be returned only if its role is "out"')
        if self.checker and self.role == "in":
            raise ValueError(f"{self.name} is an input, so it can have no checker")

        needs_range = self.checker is not None and any("int" in dtype for dtype in self.dtypes)
        if needs_range and self.range is None:
            raise ValueError(f'{self.name} needs a range, such as ["0", "N - 1"], to guard its checker')
        if self.range is not None and not needs_range:
            raise ValueError(f"{self.name} can have a range only as an integer output with a checker")
        return self

    @property
    def expressions(self) -> tuple[str, ...]:
        return (*self.shape, *(self.range or ()))

    @property
    def has_one_element(self) -> bool:
        """In every case."""
        return all(size.strip() == "1" for size in self.shape)


class ScalarArgument(Frozen):
    name: Name
    role: Literal["scalar"]
    type: Literal["bool", "int", "float", "str"]
    choices: tuple[str, ...] = ()


Argument = Annotated[TensorArgument | ScalarArgument, Field(discriminator="role")]


class Tolerance(Frozen):
    atol: float = Field(ge=0)
    rtol: float = Field(ge=0)
    atol_unit: Literal["one", "rms"] = "one"
    """With "rms", atol is multiplied by the root mean square of the expected output."""


class Rules(Frozen):
    min_launches: int = Field(1, ge=0)
    max_launches: int | None = Field(None, ge=1)
    min_scratch_bytes: str | None = None
    max_scratch_bytes: str | None = None
    max_block_reads: dict[Name, str] = Field(default_factory=dict)
    """For an input, the most of its elements that one block may read."""

    max_counts: dict[Counter, str] = Field(default_factory=dict)
    min_counts: dict[Counter, str] = Field(default_factory=dict)
    """Bounds on a call's totals, from the sizes. Unlike a ratio, a ceiling cannot be met by adding work."""

    torch: tuple[TorchUse, ...] = ("fill", "copy", "convert")
    """What torch may do with the data, besides allocating it and making views."""

    operators: tuple[str, ...] | Literal["all"] = ()
    """Those of torch's that may compute on the data."""

    scalar_arithmetic: bool | None = None
    """Whether torch may compute on one-element tensors. By default, if an output is one."""

    requires: tuple[Feature, ...] = ()
    deterministic: bool = False
    advice: str = ""
    """Added to the message when a rule on launches, scratch, reads, counts or features is broken."""

    @property
    def on_accesses(self) -> list[str]:
        """The names of those that are set, and that only the virtual GPU can check."""
        return [name for name in ("max_block_reads", "max_counts", "min_counts") if getattr(self, name)]

    @property
    def allowed_operators(self) -> frozenset[str]:
        return OPERATORS if self.operators == "all" else frozenset(self.operators)

    @field_validator("operators", mode="before")
    @classmethod
    def _check_operators(cls, names: object) -> object:
        if names == "all":
            return names
        if not isinstance(names, list | tuple):
            raise ValueError('it must be "all", or a list of names')

        if unknown := set(map(str, names)) - OPERATORS:
            close = difflib.get_close_matches(min(unknown).rpartition(".")[2], sorted(OPERATORS), n=1)
            advice = f". Did you mean {close[0]}?" if close else ""
            raise ValueError(f"{min(unknown)} is not an operator that a problem can allow{advice}")
        return names

    @model_validator(mode="after")
    def _check_floors(self) -> Self:
        if self.min_counts and not self.max_counts:
            raise ValueError(
                "idle work could meet min_counts, so bar the other way to do the job in max_counts"
            )
        return self


class Limits(Frozen):
    case_seconds: float = Field(20, gt=0)
    total_seconds: float = Field(120, gt=0)
    memory_mb: int = Field(4096, ge=256)
    gpu_memory_mb: int = Field(8192, ge=256)


class Needs(Frozen):
    """The GPUs that can grade the problem. They are no part of its version."""

    compute_capability: float = Field(0, ge=0, lt=20)
    max_compute_capability: float = Field(20, gt=0, le=20)
    gpu_memory_mb: int = Field(0, ge=0)


class KernelBench(Frozen):
    """A submission defines `ModelNew`, and not `solve`."""

    init: str = "[]"
    """The constructor's arguments, as a Python literal."""

    weights: tuple[str, ...] = ()
    """The path in the reference's model of each of the last inputs, such as "conv.weight"."""


class Example(Frozen):
    note: str = ""
    inputs: dict[str, JsonValue]
    outputs: dict[str, JsonValue] | None = None
    """The reference supplies those that are left out."""


class Spec(Frozen):
    format: Literal[1]
    title: str = Field(min_length=1)
    summary: str = ""
    difficulty: Literal["easy", "medium", "hard", "expert"]
    tags: tuple[str, ...] = ()
    order: int = 1000
    """The place on the learning path."""

    related: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    show_solution: bool = True
    show_tuned: bool = False
    unlisted: bool = False
    arguments: tuple[Argument, ...] = Field(min_length=1)
    cuda_parameters: tuple[str, ...] = ()
    """Those of a CUDA `solve`, in order, such as "input = x". By default the arguments, then the sizes."""

    tolerance: dict[str, Tolerance] = Field(default_factory=dict)
    """By the name of the output, or else by its dtype."""

    allows_16_bits: bool = False
    """Tells learners, and `verify`, that float32 inputs may be rounded to 16 bits. It changes no verdict."""

    groups: dict[str, Annotated[float, Field(ge=0.001, le=1000)]] = Field(default_factory=dict, max_length=12)
    """The weight of each group in CASES, for partial credit."""

    rules: Rules = Rules()
    limits: Limits = Limits()
    needs: Needs = Needs()
    kernelbench: KernelBench | None = None
    examples: tuple[Example, ...]

    @property
    def tensors(self) -> tuple[TensorArgument, ...]:
        return tuple(argument for argument in self.arguments if isinstance(argument, TensorArgument))

    @property
    def inputs(self) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.role != "out")

    @property
    def outputs(self) -> tuple[TensorArgument, ...]:
        return tuple(argument for argument in self.tensors if argument.role != "in")

    @property
    def returned(self) -> tuple[str, ...]:
        return tuple(tensor.name for tensor in self.tensors if tensor.returned)

    @property
    def parameters(self) -> tuple[str, ...]:
        """Those of a Triton `solve`, and of a baseline."""
        return tuple(argument.name for argument in self.arguments if argument.name not in self.returned)

    @property
    def allows_scalar_arithmetic(self) -> bool:
        if self.rules.scalar_arithmetic is None:
            return any(output.has_one_element for output in self.outputs)
        return self.rules.scalar_arithmetic

    @property
    def scalar_sizes(self) -> tuple[str, ...]:
        """The int scalars that shapes name. One that is named like an input's axis is a thing apart."""
        named = {name for tensor in self.tensors for size in tensor.expressions for name in names_in(size)}
        axes = {size for tensor in self.tensors if tensor.role != "out" for size in tensor.shape}
        integers = (each.name for each in self.arguments if each.role == "scalar" and each.type == "int")
        return tuple(name for name in integers if name in named - axes)

    @property
    def size_origins(self) -> dict[str, str]:
        """Each size, with the input that gives its value."""
        shapes = {tensor.name: tensor.shape for tensor in self.tensors if tensor.role != "out"}
        read = {size: name for size, name, _ in size_sources(shapes, self.scalar_sizes)}
        return read | {name: name for name in self.scalar_sizes}

    @field_validator("examples")
    @classmethod
    def _check_examples(cls, examples: tuple[Example, ...], info: ValidationInfo) -> tuple[Example, ...]:
        if not examples and info.data.get("kernelbench") is None:
            raise ValueError("a problem needs at least one")
        return examples

    @field_validator("tolerance")
    @classmethod
    def _check_tolerance(cls, tolerance: dict[str, Tolerance], info: ValidationInfo) -> dict[str, Tolerance]:
        inexact = [
            each.name
            for each in info.data.get("arguments", ())
            if each.role in ("out", "inout") and not each.exact and "float" in "".join(each.dtypes)
        ]
        if "arguments" in info.data and (unknown := set(tolerance) - {*get_args(DType), *inexact}):
            raise ValueError(
                f"{min(unknown)} is neither a dtype nor a floating-point output that is not exact"
            )
        return tolerance

    @model_validator(mode="after")
    def _check_arguments(self) -> Self:
        names = [argument.name for argument in self.arguments]
        if len(set(names)) < len(names):
            raise ValueError("two arguments have the same name")
        if not self.outputs:
            raise ValueError('no argument has the role "out" or "inout"')

        for output in self.outputs:
            if output.index:
                raise ValueError(f'{output.name} is an index, so its role must be "in"')
            for dtype in output.dtypes:
                if "float" in dtype and not output.exact and not {dtype, output.name} & set(self.tolerance):
                    raise ValueError(f"{output.name} needs [tolerance.{dtype}], or exact = true")
        return self

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        inputs = [tensor for tensor in self.tensors if tensor.role != "out"]
        sizes = dict.fromkeys(self.size_origins, 1024)

        shapes = [size for tensor in self.tensors for size in tensor.expressions]
        rules = self.rules
        if unknown := set(rules.max_block_reads) - {tensor.name for tensor in inputs}:
            raise ValueError(f"rules.max_block_reads names {min(unknown)}, which is no input tensor")

        limits = (rules.min_scratch_bytes, rules.max_scratch_bytes, *rules.max_block_reads.values())
        for expression in (*shapes, *limits, *rules.max_counts.values(), *rules.min_counts.values()):
            if expression is not None:
                evaluate(expression, sizes)
        return self
