"""The messages between the judge and its sandboxes. No reply can say that a case has passed."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from grader.counters import Counters
from grader.frozen import Frozen
from grader.languages import Language
from grader.picture import Block, Picture
from grader.problems.signatures import CudaParameter
from grader.problems.spec import DType, KernelBench, TorchUse
from grader.profiles import MAX_PROFILED_KERNELS, MAX_REPORT_BYTES, KernelProfile
from grader.recording.schema import (
    MAX_KERNELS,
    MAX_STEPS,
    Binary,
    Code,
    Copy,
    Count,
    Fill,
    Line,
    Name,
    Recording,
)

MAX_TEXT_CHARACTERS = 4000
MAX_IR_CHARACTERS = 700_000
MAX_ARCHIVE_BYTES = 2 << 20
MAX_CUBIN_BYTES = 16 << 20

# A submitted source is compiled under this name, with its language's suffix.
SOURCE_STEM = "solution"

# The band on each side of every tensor in the arena.
GUARD_BYTES = 64 << 10

# An experiment counts and spoils scratch in aligned words of this size, so that each spoils whole elements.
WORD_BYTES = 8

# A spot check has the real contents of buffers up to this size.
MAX_KNOWN_BYTES = 1 << 20

# How far the timed replays move the tensors around.
MAX_SHIFT_BYTES = 64 << 20

Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS, pattern=r"^[^\x00]*$")]

Microseconds = Annotated[float, Field(ge=0, le=1e10)]

Choices = dict[str, tuple[int, ...]]
"""For an autotuned kernel's name, the configuration that each of its launches takes. The last one repeats."""


class Reason(StrEnum):
    """Why a sandbox could not do what it was asked."""

    COMPILE = "compile"
    RUNTIME = "runtime"
    MEMORY = "memory"
    RULE = "rule"
    WRONG_RETURN = "wrong_return"

    DEVICE_FAULT = "device_fault"
    """A kernel failed, and the device does not say more."""

    OUT_OF_BOUNDS = "out_of_bounds"
    """So near to a tensor that a GPU would not fault."""

    WILD_ACCESS = "wild_access"
    MISALIGNED = "misaligned"
    RACE = "race"
    UNWRITTEN_READ = "unwritten_read"
    MISSED_BARRIER = "missed_barrier"
    DEADLOCK = "deadlock"
    ASSERTION = "assertion"
    UNSUPPORTED = "unsupported"


class Slot(Frozen):
    """A tensor's place in the arena, which is the memory that the judge shares with a sandbox."""

    name: str
    role: Literal["in", "out", "inout"]
    offset: int
    size: int
    shape: tuple[int, ...]
    dtype: DType
    index: bool
    strides: tuple[int, ...] | None = None
    start: int = 0
    """Both in elements, for a strided input. `size` then takes in the gaps, and all before the start."""


class Scalar(Frozen):
    model_config = ConfigDict(allow_inf_nan=True)

    value: bool | int | float | str


class GpuProperties(Frozen):
    """What kernels are compiled for, and what a launcher is told if it asks. The defaults are an H100's."""

    name: str = "Virtual H100"
    capability: int = 90
    multiprocessors: int = 132
    kilohertz: int = 1_980_000
    shared_bytes: int = 227 << 10
    memory_bytes: int = 80 << 30


class DeviceChoice(Binary):
    kind: Literal["cuda", "virtual"]
    properties: GpuProperties = GpuProperties()
    clock: bytes = b""
    """A card's own kernels for timing, as a cubin."""


class Open(Binary):
    """The first request. The sandbox gets its device ready, maybe before there is a submission for it."""

    kind: Literal["open"] = "open"
    device: DeviceChoice


class Attach(Frozen):
    """The first request for a submission. It comes with the arena's file descriptor."""

    kind: Literal["attach"] = "attach"
    arena_bytes: int
    gpu_memory_bytes: int


class Load(Frozen):
    kind: Literal["load"] = "load"
    source: str
    language: Language = Language.TRITON
    parameters: tuple[str, ...]
    returned: tuple[str, ...] = ()
    """The outputs that a Triton `solve` returns. They are among a call's arguments all the same."""

    cuda_parameters: tuple[CudaParameter, ...] = ()
    torch_uses: tuple[TorchUse, ...]
    operators: frozenset[str] = frozenset()
    scalar_arithmetic: bool = False
    kernelbench: KernelBench | None = None
    scouting: bool = False
    """Only announce the kernels that would be needed, and launch none."""


class Call(Frozen):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    kind: Literal["call"] = "call"
    arguments: tuple[Slot | Scalar, ...]
    sizes: tuple[int, ...] = ()
    """The values of those of a CUDA `solve`'s parameters that are no arguments."""

    benchmark: bool = False
    choices: Choices = Field(default_factory=dict)
    dry: bool = False
    """Record the launches, and run none."""


class Prepare(Binary):
    kind: Literal["prepare"] = "prepare"
    slots: tuple[Slot, ...]
    recording: Recording
    cubins: tuple[bytes, ...]
    """One for each of the recording's modules. The virtual GPU needs none."""


class SpotCheck(Binary):
    """Has the virtual GPU run a few blocks of a recording that is too large for it, on made-up values."""

    kind: Literal["spot check"] = "spot check"
    slots: tuple[Slot, ...]
    recording: Recording
    integers: dict[str, bytes]
    """The real values of the small inputs that hold no floats."""


class Site(Frozen):
    """Where in a replay the virtual GPU has found a fault."""

    step: Count
    block: Block
    rival: Block | None = None
    """The other side of a race."""

    buffer: Count | None = None
    element: int | None = None


class Replay(Frozen):
    """Repeat the recorded steps on what the arena now holds, without calling `solve`."""

    kind: Literal["replay"] = "replay"
    timed: bool = False
    shift: int = 0
    """How far the arguments lie beyond their slots. The scratch moves with them."""

    next_shift: int | None = None
    """Lets the replayer make its next graph while the judge makes the next values."""

    reordered: bool = False
    """Run blocks and warps in another order, on a device that has a say in it."""

    trace: bool = False
    """Find the line that made the infinities or NaN in the outputs, on a device that can."""

    checked: bool = True
    """Look for races and for reads of what nothing wrote, on a device that can."""

    fenced: bool = False
    """A card first runs the steps twice more, to look for stray accesses."""

    free: dict[str, str] = Field(default_factory=dict)
    """By output, the elements that such a read may reach: a bit for each, in hexadecimal."""

    sampled: int = 0
    sample_seed: int = 0
    """Without checks, the virtual GPU can run only so many clusters of each launch."""

    tallied: tuple[str, ...] = ()
    """Find how much of these arguments one block reads at most, on a device that can."""

    counted: bool = False
    drawn: bool = False
    """Bring back the counters, or the picture, from a device that can."""

    forgiving: bool = False
    site: Site | None = None
    """To draw a failure: without checks, go on past stray accesses and up to any other fault."""


Insertion = tuple[int, Fill | Copy]
"""It follows the step of that number, even one that is skipped."""


class Experiment(Frozen):
    """A replay with something taken away, which shows whether the output depends on that."""

    kind: Literal["experiment"] = "experiment"
    skipped: frozenset[int] = frozenset()
    """Steps, by their numbers."""

    inserted: tuple[Insertion, ...] = ()

    spoiled_words: int = 0
    """So many of those that the last whole experiment wrote are poisoned after each launch."""


class ProfileSteps(Frozen):
    """A profiler's only request. It comes with the arena's file descriptor."""

    kind: Literal["profile"] = "profile"
    ncu: str
    language: Language
    source: str
    device: DeviceChoice
    attach: Attach
    prepare: Prepare
    steps: frozenset[int]
    """The launches to profile. The other steps only run."""


class Profiled(Binary):
    kind: Literal["profiled"] = "profiled"
    kernels: Annotated[tuple[KernelProfile, ...], Field(max_length=MAX_PROFILED_KERNELS)]
    report: Annotated[bytes, Field(max_length=MAX_REPORT_BYTES)] | None


class Assemble(Frozen):
    kind: Literal["assemble"] = "assemble"
    language: Language
    code: Code
    capability: Count


class Assembled(Binary):
    kind: Literal["assembled"] = "assembled"
    cubin: Annotated[bytes, Field(max_length=MAX_CUBIN_BYTES)] | None
    """None if the assembler refuses the PTX."""


class Compile(Frozen):
    """A kernel's IR, which the judge passes on to a compiler."""

    kind: Literal["compile"] = "compile"
    language: Language = Language.TRITON
    ir: Annotated[str, Field(max_length=MAX_IR_CHARACTERS)]
    options: Text
    capability: Count


class Needed(Frozen):
    """A runner or a scout sends this in the middle of a step."""

    kind: Literal["needed"] = "needed"
    key: Name
    """As in Triton's own cache. It is good only within one source."""

    kernel: Compile | None = None
    """Left out to ask whether a scout has made the IR already."""


class Compiling(Frozen):
    """A runner says what it is busy with, for the message if it then meets a limit. It gets no answer."""

    kind: Literal["compiling"] = "compiling"
    what: Name | None
    """None once it is done."""

    line: Line = None


class Compiled(Binary):
    """The answer to `Needed` and to `Compile`. Without an archive, the runner does the work itself."""

    kind: Literal["compiled"] = "compiled"
    archive: Annotated[bytes, Field(max_length=MAX_ARCHIVE_BYTES)] | None


class Ready(Frozen):
    kind: Literal["ready"] = "ready"
    is_exposed: bool = False
    """In the answer to `Attach`: kernels can reach all of this process's memory."""


class Called(Frozen):
    kind: Literal["called"] = "called"
    recording: Recording


class Resources(Frozen):
    registers: Count
    spilled_bytes: Count
    static_shared_bytes: Count = 0


class Prepared(Frozen):
    kind: Literal["prepared"] = "prepared"
    kernels: Annotated[tuple[Resources, ...], Field(max_length=MAX_KERNELS)]
    static_bytes: Count
    """Global memory that the kernels have beside the recording's buffers, such as `__device__` arrays."""


class NonFinite(Frozen):
    """Where the infinities or NaN in the outputs come from."""

    value: Literal["infinity", "NaN"]
    line: Line


class Lap(Frozen):
    """One timed replay. The whole also holds the gaps between the steps."""

    whole_us: Microseconds
    steps_us: Annotated[tuple[Microseconds, ...], Field(max_length=MAX_STEPS)]


class Observed(Frozen):
    most_read: dict[Name, Count] = Field(default_factory=dict)
    """For each tallied argument, in elements."""

    most_read_back: Count = 0
    """Likewise of all that earlier steps wrote, in the narrowest of those arguments' elements."""

    counters: Counters | None = None
    picture: Picture | None = None


class Replayed(Frozen):
    kind: Literal["replayed"] = "replayed"
    lap: Lap | None = None
    non_finite: NonFinite | None = None
    observed: Observed = Field(default_factory=Observed)
    unfenced: bool = False
    """The card could not put every buffer beside a fence."""


class Experimented(Frozen):
    kind: Literal["experimented"] = "experimented"
    written_words: Count
    """Of scratch, by kernels."""


class Failed(Frozen):
    kind: Literal["failed"] = "failed"
    reason: Reason
    message: Text
    line: Line = None
    traceback: Text | None = None
    rule: Name | None = None
    recording: Recording | None = None
    """The steps up to a kernel that failed."""

    lacking: Text | None = None
    """From a replayer: the instruction that the virtual GPU cannot run."""

    site: Site | None = None


_ReplayerRequest = Prepare | Replay | Experiment | SpotCheck
Request = Open | Attach | Load | Call | _ReplayerRequest | Compile | Compiled | Assemble | ProfileSteps
Reply = Ready | Called | Prepared | Replayed | Experimented | Failed | Needed | Compiling | Profiled

REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="kind")])
REPLIES: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, Field(discriminator="kind")])


def as_text(text: str) -> str:
    """Make any string fit `Text`."""
    text = text.encode(errors="replace").decode().replace("\0", "\ufffd")
    return text if len(text) <= MAX_TEXT_CHARACTERS else text[: MAX_TEXT_CHARACTERS - 1] + "…"
