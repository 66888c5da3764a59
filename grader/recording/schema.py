"""A recording's types and limits.

Buffers are numbered: the call's tensor arguments in order, then `scratch`. Kernels are held as PTX, so any
device can replay a recording, and a GPU runs only what a compiler's sandbox has made of that very text.
"""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from grader.frozen import Frozen

MAX_STEPS = 5000
MAX_KERNELS = 256
MAX_TUNINGS = 16
MAX_CONFIGURATIONS = 2048
MAX_GRID = ((1 << 31) - 1, 65535, 65535)
MAX_THREADS = 1024
MAX_CLUSTER = 16
MAX_CONSTANT_BYTES = 1 << 20
MAX_TABLE_POINTERS = 1 << 15
MAX_PTX_BYTES = 16 << 20
MAX_LISTING_CHARACTERS = 200_000

Count = Annotated[int, Field(ge=0, lt=1 << 48)]
Line = Annotated[int, Field(ge=1, le=1 << 20)] | None
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,200}$")]
Symbol = Annotated[str, Field(pattern=r"^[!-~]+$", max_length=16_000)]
Listing = Annotated[str, Field(max_length=MAX_LISTING_CHARACTERS, pattern=r"^[^\x00]*$")]
Dimensions = Annotated[tuple[Count, ...], Field(max_length=16)]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")]
Dim3 = tuple[Count, Count, Count]


class Binary(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Code(Binary):
    """A module of PTX."""

    ptx: Annotated[bytes, Field(max_length=MAX_PTX_BYTES)]
    options: Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")] = ""
    """For its toolchain's assembler."""


class Kernel(Frozen):
    name: Name
    symbol: Symbol
    """What the PTX calls it."""

    code: Count
    triton_ir: Listing | None = None


class Pointer(Frozen):
    """Eight bytes that hold an address, which differs in the replayer."""

    parameter: Count = 0
    position: Count
    buffer: Count
    offset: Count


class Variable(Frozen):
    """In global or constant memory."""

    code: Count
    symbol: Symbol


class Scratch(Binary):
    size: Count
    contents: bytes | None = None
    """A table that the launcher made from no data."""

    pointers: Annotated[tuple[Pointer, ...], Field(max_length=MAX_TABLE_POINTERS)] = ()
    """In the contents."""

    variable: Variable | None = None
    line: Line = None
    """Where this call allocated it."""

    element_bytes: Literal[1, 2, 4, 8] | None = None
    holds_floats: bool = False

    @property
    def starts_poisoned(self) -> bool:
        """A variable without contents starts as it was loaded."""
        return not (self.contents or self.variable)


class View(Frozen):
    buffer: Count
    dtype: Name
    offset: Count
    shape: Dimensions
    strides: Dimensions

    def is_laid_out(self, offset: int, strides: tuple[int, ...]) -> bool:
        axes = zip(self.shape, self.strides, strides, strict=True)
        return offset == self.offset and all(size == 1 or own == other for size, own, other in axes)


class Fill(Frozen):
    kind: Literal["fill"] = "fill"
    line: Line
    target: View
    value: Name
    """A number as text, since JSON has no infinity."""


class Copy(Frozen):
    kind: Literal["copy"] = "copy"
    line: Line
    source: View
    target: View


class Plain(Frozen):
    """An operator's argument that is no tensor. It is too short to carry a table."""

    type: Literal["bool", "int", "float", "str", "dtype"]
    text: Annotated[str, Field(pattern=r"^[ -~]{0,100}$")]


Operand = View | Plain | None
Operands = Annotated[tuple[Operand, ...], Field(max_length=64)]


class Operator(Frozen):
    """A call of `torch.ops.aten.NAME.OVERLOAD`."""

    kind: Literal["operator"] = "operator"
    line: Line
    name: Identifier
    overload: Identifier
    arguments: Annotated[dict[Identifier, Operand | Operands], Field(max_length=32)]
    results: Annotated[tuple[View | None, ...], Field(max_length=8)] = ()
    """Where each goes. None stands for one of the arguments, as when the operator works in place."""

    tf32_products: bool = False
    tf32_convolutions: bool = True

    @property
    def label(self) -> str:
        return f"torch {self.name.removesuffix('_')}"

    @property
    def views(self) -> list[View]:
        groups = (each if isinstance(each, tuple) else (each,) for each in self.arguments.values())
        return [item for group in (*groups, self.results) for item in group if isinstance(item, View)]


class Configuration(Binary):
    """All of a launch but the kernel."""

    grid: Dim3
    block: Dim3
    shared_bytes: Count
    parameters: Annotated[tuple[bytes, ...], Field(max_length=4096)]
    cluster: Dim3 = (1, 1, 1)
    cooperative: bool = False
    dependent: bool = False
    """It may start before the kernel before it has ended."""

    carveout: Annotated[int, Field(ge=0, le=100)] | None = None
    """The share of the first-level cache, in percent, that it would like as shared memory."""


class Launch(Frozen):
    kind: Literal["launch"] = "launch"
    line: Line
    kernel: Count
    configuration: Configuration
    pointers: Annotated[tuple[Pointer, ...], Field(max_length=4096)]
    """In the parameters."""


Step = Annotated[Launch | Fill | Copy | Operator, Field(discriminator="kind")]


class Tuning(Frozen):
    """A launch that had a choice. It is the runner's word, and only tells the judge what to ask."""

    kernel: Name
    configurations: Annotated[tuple[Name, ...], Field(min_length=2, max_length=MAX_CONFIGURATIONS)]
    chosen: Count


class Recording(Frozen):
    steps: Annotated[tuple[Step, ...], Field(max_length=MAX_STEPS)] = ()
    scratch: Annotated[tuple[Scratch, ...], Field(max_length=MAX_STEPS)] = ()
    kernels: Annotated[tuple[Kernel, ...], Field(max_length=MAX_KERNELS)] = ()
    code: Annotated[tuple[Code, ...], Field(max_length=MAX_KERNELS)] = ()
    tunings: Annotated[tuple[Tuning, ...], Field(max_length=MAX_TUNINGS)] = ()

    @property
    def launches(self) -> list[Launch]:
        return [step for step in self.steps if isinstance(step, Launch)]

    @property
    def scratch_bytes(self) -> int:
        return sum(scratch.size for scratch in self.scratch)
