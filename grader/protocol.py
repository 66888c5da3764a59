"""The messages between the judge and its sandboxes. No reply can say that a case has passed."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from grader.frozen import Frozen
from grader.languages import Language
from grader.problems.signatures import CudaParameter
from grader.problems.spec import DType, TorchUse
from grader.recording import MAX_STEPS, Binary, Count, Line, Name, Recording

MAX_TEXT_CHARACTERS = 4000
MAX_IR_CHARACTERS = 700_000
MAX_ARCHIVE_BYTES = 2 << 20
SOURCE_NAME = "solution.py"

# The band on each side of every tensor in the arena.
GUARD_BYTES = 64 << 10

# How far the timed replays move the tensors around.
MAX_SHIFT_BYTES = 64 << 20

Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS, pattern=r"^[^\x00]*$")]

Clock = Literal["off", "whole", "steps"]
Kernels = Literal["fetch", "announce", "skip"]
"""What a runner does about Triton's kernels: fetch them from the judge's compilers, only announce them as a
scout does, or interpret them without compiling."""


class Slot(Frozen):
    """A tensor's place in the arena, which is the memory that the judge shares with a sandbox."""

    offset: int
    size: int
    shape: tuple[int, ...]
    dtype: DType
    index: bool


class Scalar(Frozen):
    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="constants")

    value: bool | int | float | str


class PretendedGpu(Frozen):
    """What a runner without a GPU compiles for, and tells a launcher that asks."""

    name: str = "Triton interpreter"
    capability: int = 90
    multiprocessors: int = 132
    shared_bytes: int = 227 << 10


class Open(Frozen):
    """Asks a spare sandbox to get its device ready, before there is a submission for it."""

    kind: Literal["open"] = "open"
    gpu: bool


class Attach(Frozen):
    """The first request for a submission. It comes with the arena's file descriptor."""

    kind: Literal["attach"] = "attach"
    gpu: bool
    arena_bytes: int
    gpu_memory_bytes: int


class Load(Frozen):
    kind: Literal["load"] = "load"
    source: str
    language: Language = Language.TRITON
    parameters: tuple[str, ...]
    cuda_parameters: tuple[CudaParameter, ...] = ()
    torch_uses: tuple[TorchUse, ...]
    kernels: Kernels = "fetch"
    pretended_gpu: PretendedGpu = PretendedGpu()


class Call(Frozen):
    kind: Literal["call"] = "call"
    arguments: tuple[Slot | Scalar, ...]
    sizes: tuple[int, ...] = ()
    """The named sizes, which CUDA C++ takes after the arguments."""

    benchmark: bool = False


class Prepare(Frozen):
    kind: Literal["prepare"] = "prepare"
    slots: tuple[Slot, ...]
    recording: Recording


class Replay(Frozen):
    """Repeat the recorded steps on what the arena now holds, without calling `solve`."""

    kind: Literal["replay"] = "replay"
    clock: Clock = "off"
    shift: int = 0
    """How far the arguments lie beyond their slots. The scratch moves with them."""

    next_shift: int | None = None
    """Lets the replayer make its next graph while the judge makes the next values."""


class Compile(Frozen):
    """A kernel's IR, which the judge passes on to a compiler."""

    kind: Literal["compile"] = "compile"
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


class Compiled(Binary):
    """The answer to `Needed` and to `Compile`. Without an archive, the runner does the work itself."""

    kind: Literal["compiled"] = "compiled"
    archive: Annotated[bytes, Field(max_length=MAX_ARCHIVE_BYTES)] | None


class Ready(Frozen):
    kind: Literal["ready"] = "ready"


class Called(Frozen):
    kind: Literal["called"] = "called"
    recording: Recording
    overflow_line: Line = None
    """Where the interpreter first saw a finite value become infinite."""


class Resources(Frozen):
    registers: Count
    spilled_bytes: Count
    static_shared_bytes: Count = 0


class Prepared(Frozen):
    kind: Literal["prepared"] = "prepared"
    kernels: Annotated[tuple[Resources, ...], Field(max_length=256)]


class Replayed(Frozen):
    kind: Literal["replayed"] = "replayed"
    microseconds: Annotated[
        tuple[Annotated[float, Field(ge=0, le=1e10)], ...], Field(max_length=MAX_STEPS)
    ] = ()


class Failed(Frozen):
    kind: Literal["failed"] = "failed"
    reason: Literal["compile", "runtime", "memory", "rule", "out_of_bounds", "wild_access", "unsupported"]
    message: Text
    line: Line = None
    traceback: Text | None = None
    rule: Name | None = None


Request = Open | Attach | Load | Call | Prepare | Replay | Compile | Compiled
Reply = Ready | Called | Prepared | Replayed | Failed | Needed

REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="kind")])
REPLIES: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, Field(discriminator="kind")])


def as_text(text: str) -> str:
    """Make any string fit `Text`."""
    text = text.encode(errors="replace").decode().replace("\0", "\ufffd")
    return text if len(text) <= MAX_TEXT_CHARACTERS else text[: MAX_TEXT_CHARACTERS - 1] + "…"
