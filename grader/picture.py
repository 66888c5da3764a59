"""Which elements each program of a kernel touched on one small case. It holds places, and no values."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from grader.frozen import Frozen

MAX_LAUNCHES = 8
MAX_PROGRAMS = 64
MAX_TENSORS = 16
MAX_SPANS = 600

# A page draws each run, so a span counts once for every so many that it has.
RUNS_PER_SPAN = 256

Number = Annotated[int, Field(ge=0, lt=1 << 48)]
Access = Literal["read", "write", "atomic"]
Block = tuple[Number, Number, Number]
Title = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class Span(NamedTuple):
    """`runs` runs of `length` elements, each `stride` after the one before, by the tensor's flat index.

    Those outside the tensor are stray accesses."""

    tensor: Number
    access: Access
    first: int
    length: Number
    stride: Number
    runs: Number


class DrawnProgram(Frozen):
    block: Block
    spans: Annotated[tuple[Span, ...], Field(max_length=MAX_SPANS)]
    is_partial: bool = False
    """Its accesses were too scattered to keep them all."""


class DrawnLaunch(Frozen):
    number: Number
    """From 1."""

    kernel: Title
    grid: Block
    programs: Annotated[tuple[DrawnProgram, ...], Field(max_length=MAX_PROGRAMS)]
    """Of a large grid, the first and the last few, and those of the fault."""


class DrawnTensor(Frozen):
    name: Title
    shape: Annotated[tuple[Number, ...], Field(max_length=16)]
    unit: Literal["element", "byte"] = "element"


class Fault(Frozen):
    """Where the virtual GPU found what the failure tells of."""

    launch: Number
    block: Block
    rival: Block | None = None
    """In a race, the other side, which may be the same block."""

    tensor: Number | None = None
    element: int | None = None
    """Null if the fault is in no tensor, as in shared memory."""


class Picture(Frozen):
    case: str = ""
    tensors: Annotated[tuple[DrawnTensor, ...], Field(max_length=MAX_TENSORS)]
    launches: Annotated[tuple[DrawnLaunch, ...], Field(max_length=MAX_LAUNCHES)]
    launch_count: Number
    fault: Fault | None = None
