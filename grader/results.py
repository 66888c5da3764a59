"""What grading says about a submission. These types are the JSON of the API and of `grade --json`."""

from enum import StrEnum
from typing import Literal

from pydantic import Field, JsonValue

from grader.counters import Counters
from grader.frozen import Frozen
from grader.picture import Picture
from grader.profiles import Profile

Precision = Literal["float64", "float32", "tf32", "float16", "float8"]
"""Of products. float16 stands for bfloat16 too."""

STRICTER = " This task is stricter than KernelBench's own, so scores cannot be compared."
"""Ends the summary of an accepted answer to one of its tasks."""


class Verdict(StrEnum):
    ACCEPTED = "accepted"
    WRONG_ANSWER = "wrong_answer"
    COMPILE_ERROR = "compile_error"
    RUNTIME_ERROR = "runtime_error"
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    RULE_VIOLATION = "rule_violation"
    INTERNAL_ERROR = "internal_error"


class Mode(StrEnum):
    RUN = "run"
    """The examples only."""

    SUBMIT = "submit"
    """The examples, the hidden cases and, on a GPU, the timing."""

    PROFILE = "profile"
    """As a Submit, and then the benchmark under Nsight Compute. It counts for no leaderboard or grade."""


class Device(Frozen):
    kind: Literal["gpu", "interpreter"]
    """The virtual GPU is the interpreter."""

    name: str
    sandboxed: bool = True
    """False where the operator has turned the sandbox off."""

    compute_capability: float | None = None
    """Such as 8.9. Null without a GPU."""

    memory_mb: int | None = None
    """The GPU's memory. Null without one."""

    gpu_fault: str | None = None
    """Why the virtual GPU grades on a host that has a GPU."""


class Cause(StrEnum):
    """Why an output is wrong. Named only where the evidence is clear."""

    NEVER_WRITTEN = "never_written"
    RAGGED_TAIL = "ragged_tail"
    FIRST_BLOCK_ONLY = "first_block_only"
    CONSTANT_FACTOR = "constant_factor"
    TRANSPOSED = "transposed"
    OVERFLOW = "overflow"
    INPUT_CHANGED = "input_changed"
    WROTE_PAST_END = "wrote_past_end"
    OUT_OF_BOUNDS = "out_of_bounds"
    INVALID_OPERATION = "invalid_operation"
    MISALIGNED = "misaligned"
    RACE = "race"
    UNWRITTEN_READ = "unwritten_read"
    MISSED_BARRIER = "missed_barrier"
    DEADLOCK = "deadlock"
    ASSERTION = "assertion"
    SECOND_CALL = "second_call"
    REPLAY_DIFFERS = "replay_differs"
    KNOWN_MISTAKE = "known_mistake"


class Diagnosis(Frozen):
    cause: Cause
    explanation: str
    hint: int | None = None
    """The number, from 1, of the problem's hint that is about this mistake."""


class WorstElement(Frozen):
    """The values are text because JSON has no NaN or infinity."""

    index: tuple[int, ...]
    got: str
    expected: str
    allowed_error: float


class ErrorMap(Frozen):
    """Where the wrong elements lie. Columns span the last axis, and rows all the others."""

    rows_per_cell: int
    columns_per_cell: int
    cells: tuple[tuple[float, ...], ...]
    """The share of wrong elements in each cell, from 0 to 1."""


class Mismatch(Frozen):
    argument: str
    shape: tuple[int, ...]
    dtype: str
    wrong: int
    total: int
    worst: WorstElement
    map: ErrorMap
    by_checker: bool = False
    """The problem's checker chose these elements. `worst` is the first, and `expected` one right answer's."""


class Failure(Frozen):
    """Why a submission was not accepted. Its text can come from the learner's code."""

    message: str
    case: str | None = None
    line: int | None = None
    """A line of the submitted source, from 1."""

    traceback: str | None = None
    rule: str | None = None
    """The broken rule, for a rule violation."""

    mismatch: Mismatch | None = None
    diagnosis: Diagnosis | None = None
    device_fault: bool = False
    """The device gave an error that has no known cause, as a broken one would for any code."""

    unsupported: bool = False
    """For an internal error: this device cannot run the source or the problem, and nothing is broken."""

    inputs: dict[str, JsonValue] | None = None
    """After a hidden case, a small custom input that fails too."""

    argument: str | None = None
    """If the custom input is at fault, and not the code."""


class CaseStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    """Too large for the virtual GPU."""

    NOT_RUN = "not_run"
    """Grading ended at an earlier case."""


class ShownOutput(Frozen):
    """An output of a visible case, as nested lists. NaN and infinities are strings, unwritten is null.

    Where any value is right, `expected` has "any".
    """

    argument: str
    got: JsonValue
    expected: JsonValue
    by_checker: bool = False
    """`expected` is one of several right answers."""


class CaseResult(Frozen):
    name: str
    kind: Literal["example", "custom", "hidden", "benchmark"]
    status: CaseStatus
    tolerance_used: float | None = None
    """The largest error as a share of the allowed error, for a case that passed."""

    printed: str = ""
    """What the submission printed. Always empty for hidden cases."""

    outputs: tuple[ShownOutput, ...] = ()


class KernelTime(Frozen):
    """One kernel of the benchmark, or one kind of torch operation, summed over its launches."""

    name: str
    launches: int
    time_us: float
    registers: int | None = None
    spilled_bytes: int | None = None
    shared_bytes: int | None = None
    triton_ir: str | None = None
    ptx: str | None = None


class Clock(StrEnum):
    """Times from different clocks are never compared."""

    PROFILER = "profiler"
    EVENTS = "events"
    """In stored results only. It added over 2 µs, and the write-back of what an earlier kernel had left."""


class Measurement(Frozen):
    """Of one benchmark."""

    case: str
    median_us: float
    spread_us: float
    """The interquartile range of the replays."""

    fastest_us: float
    replays: int
    bytes_moved: int
    flops: int
    gigabytes_per_second: float
    gigaflops_per_second: float
    baseline_us: float | None
    """PyTorch on the same case, measured the same way."""

    floor_us: float
    """The least time in which the GPU can move the case's bytes, and in which it can do its arithmetic."""

    ranked: bool
    """False if the time is below the floor and so cannot be true, or if `Timing.clock_exposed`."""


class Timing(Measurement):
    """With several benchmarks, each figure is the geometric mean of theirs."""

    gpu: str
    clock: Clock = Clock.EVENTS
    clock_exposed: bool = False
    """The GPU let the kernels reach the memory of the process that timed them."""

    kernels: tuple[KernelTime, ...]
    """In the last benchmark's median replay."""

    idle_us: float | None = None
    """The gaps between them. With it, they add up to that replay's time."""

    own_share: float | None = None
    """Of the kernels' time, from 0 to 1, what the submission's own take, and not torch's."""

    benchmarks: tuple[Measurement, ...] = ()
    """Each one, where there are several."""

    peak_gigabytes_per_second: float
    """The memory's rate by its clock and bus width."""

    peak_gigaflops_per_second: float
    """The measured rate of a large matrix product in this precision."""

    precision: Precision = "float16"
    """The cheapest that the problem allows."""

    @property
    def why_unranked(self) -> str:
        if self.clock_exposed:
            return "this GPU lets kernels reach the clock's memory"
        return "the time is less than the GPU needs for the data and the arithmetic"


class GroupResult(Frozen):
    name: str
    weight: float
    cases: tuple[str, ...]
    """The names of its hidden cases."""

    verdict: Verdict | None = None
    """It earns its weight if this is `accepted`. Null if it was not graded, as after a compile error."""

    summary: str = ""
    """Why it has failed."""


class Result(Frozen):
    verdict: Verdict
    summary: str
    """One or two sentences for a person."""

    device: Device | None
    """Null if no device took the submission."""

    failure: Failure | None = None
    cases: tuple[CaseResult, ...] = ()
    timing: Timing | None = None
    profile: Profile | None = None
    """For an accepted submission in the mode `profile`."""

    unchecked: str | None = None
    """For a submission that a card has accepted: which check could not be made, and why."""

    counters: Counters | None = None
    """For an accepted Submit, and where a rule on counts is broken."""

    picture: Picture | None = None

    score: float = Field(default_factory=lambda fields: float(fields.get("verdict") is Verdict.ACCEPTED))
    """1 if it is accepted. Otherwise the share of the groups' weight that it has earned, which is less."""

    groups: tuple[GroupResult, ...] = ()
    """For a Submit to a problem that has them."""

    seconds: float = 0.0
    """How long grading took."""
