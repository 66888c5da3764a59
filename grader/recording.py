"""What one call of `solve` did on the device, as data that another process can replay.

Buffers are numbered: the call's tensor arguments in order, then `scratch`.
"""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from grader.frozen import Frozen
from grader.problems.spec import Feature

MAX_STEPS = 5000
MAX_GRID = ((1 << 31) - 1, 65535, 65535)
MAX_THREADS = 1024
MAX_CONSTANT_BYTES = 1 << 20
MAX_LISTING_CHARACTERS = 200_000

Count = Annotated[int, Field(ge=0, lt=1 << 48)]
Line = Annotated[int, Field(ge=1, le=1 << 20)] | None
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,200}$")]
Symbol = Annotated[str, Field(pattern=r"^[!-~]+$", max_length=16_000)]
Listing = Annotated[str, Field(max_length=MAX_LISTING_CHARACTERS, pattern=r"^[^\x00]*$")]
Dimensions = Annotated[tuple[Count, ...], Field(max_length=16)]


class Binary(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Scratch(Binary):
    size: Count
    contents: bytes | None = None
    """A table that the launcher made from no data. Without it the buffer starts poisoned."""


class View(Frozen):
    buffer: Count
    dtype: Name
    offset: Count
    shape: Dimensions
    strides: Dimensions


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


class Kernel(Binary):
    name: Name
    symbol: Symbol | None = None
    """What the cubin calls the kernel, where that is not its name."""

    cubin: bytes
    triton_ir: Listing | None = None
    ptx: Listing | None = None


class Pointer(Frozen):
    """Eight bytes of a parameter that hold an address, which differs in the replayer."""

    parameter: Count
    position: Count
    buffer: Count
    offset: Count


class GpuCall(Binary):
    kernel: Count
    grid: tuple[Count, Count, Count]
    block: tuple[Count, Count, Count]
    shared_bytes: Count
    cluster: Count = 1
    cooperative: bool = False
    parameters: Annotated[tuple[bytes, ...], Field(max_length=1024)]
    pointers: Annotated[tuple[Pointer, ...], Field(max_length=1024)]


class Launch(Frozen):
    kind: Literal["launch"] = "launch"
    line: Line
    name: Name
    call: GpuCall | None = None
    """None in the interpreter."""


Step = Annotated[Launch | Fill | Copy, Field(discriminator="kind")]


class Recording(Frozen):
    steps: Annotated[tuple[Step, ...], Field(max_length=MAX_STEPS)] = ()
    scratch: Annotated[tuple[Scratch, ...], Field(max_length=MAX_STEPS)] = ()
    kernels: Annotated[tuple[Kernel, ...], Field(max_length=256)] = ()
    features: frozenset[Feature] = frozenset()

    @property
    def launches(self) -> list[Launch]:
        return [step for step in self.steps if isinstance(step, Launch)]

    @property
    def scratch_bytes(self) -> int:
        return sum(scratch.size for scratch in self.scratch)
