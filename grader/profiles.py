"""What Nsight Compute says about a submission's kernels. Every share is in percent."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from grader.frozen import Frozen

MAX_PROFILED_KERNELS = 8
MAX_STALLED_LINES = 8
MAX_STALLS = 3
MAX_CODE_CHARACTERS = 200
MAX_SASS_CHARACTERS = 200_000
MAX_REPORT_BYTES = 16 << 20

Limiter = Literal["registers", "shared_memory", "warps", "blocks", "barriers"]


class Stall(Frozen):
    reason: Annotated[str, Field(pattern=r"^[a-z_]{1,40}$")]
    """As Nsight Compute names it, such as `long_scoreboard`."""

    share: float
    """Of all the kernel's samples."""


class StalledLine(Frozen):
    line: Annotated[int, Field(ge=1, le=1 << 20)]
    code: Annotated[str, Field(max_length=MAX_CODE_CHARACTERS)]
    """The line's text."""

    share: float
    """Of all the kernel's samples, those that found a warp stalled on this line."""

    stalls: Annotated[tuple[Stall, ...], Field(min_length=1, max_length=MAX_STALLS)]


class Occupancy(Frozen):
    """Warps on a multiprocessor, as a share of the most that it can hold."""

    achieved: float
    theoretical: float
    resident_blocks: int
    limiters: tuple[Limiter, ...]
    """What leaves no room for another block on a multiprocessor."""

    waves: float
    """The grid, as a multiple of the blocks that the GPU holds at once."""


class Throughput(Frozen):
    """Shares of each unit's peak rate. `compute` and `memory` are those of their busiest part."""

    compute: float
    tensor_cores: float | None = None
    memory: float
    dram: float | None = None
    l2: float | None = None
    l1: float | None = None


class KernelProfile(Frozen):
    """One launch of a kernel, alone and with a cold cache."""

    name: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,200}$")]
    time_us: float
    blocks: int
    threads: int
    registers: int
    shared_bytes: int
    occupancy: Occupancy
    throughput: Throughput
    stalls: Annotated[tuple[Stall, ...], Field(max_length=MAX_STALLS)]
    lines: Annotated[tuple[StalledLine, ...], Field(max_length=MAX_STALLED_LINES)]
    sass: Annotated[str, Field(max_length=MAX_SASS_CHARACTERS, pattern=r"^[^\x00]*$")]
    """For each instruction: its line of the source, its share of the samples, and its text."""


class Profile(Frozen):
    unavailable: str | None = None
    """Why there is no profile."""

    case: str | None = None
    kernels: tuple[KernelProfile, ...] = ()
    """The slowest first."""

    omitted_kernels: int = 0
    report_bytes: int | None = None
    """The size of the .ncu-rep file. Null if there is none."""

    report: Annotated[SkipJsonSchema[bytes | None], Field(exclude=True, repr=False)] = None
    """The file itself. It is in no JSON."""
