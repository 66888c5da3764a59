"""The judge's conversation with one runner."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch

from grader.devices.arena import Arena
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.staging import Outcome, StagedCase
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection, tampering
from grader.judge.sessions.sandbox import OnCompile, SandboxSession
from grader.judge.submission import Submission
from grader.languages import Language
from grader.messages import Call, Called, Choices, Load, Ready
from grader.problems import Problem
from grader.problems.signatures import cuda_parameters
from grader.recording.audit import ForgedRecordingError, audit
from grader.recording.schema import Recording
from grader.results import Failure, Verdict

# On the benchmark autotune compiles every configuration.
_BENCHMARK_TIME_FACTOR = 4

# A CUDA context and its libraries, which are not the submission's doing.
_CONTEXT_BYTES = 2 << 30


class CallOutcome(NamedTuple):
    outcome: Outcome
    recording: Recording


class GpuMemoryExceeded(Rejection):
    """A runner did its work, and too much GPU memory came free as it died. Some may be another's."""


class RunnerSession:
    def __init__(self, problem: Problem, arena: Arena, sandbox: SandboxSession, case_seconds: float) -> None:
        self._spec = problem.spec
        self._arena = arena
        self._sandbox = sandbox
        self._case_seconds = case_seconds

    def load(self, submission: Submission, *, scouting: bool = False) -> None:
        is_cuda = submission.language is Language.CUDA
        request = Load(
            source=submission.source,
            language=submission.language,
            cuda_parameters=cuda_parameters(self._spec) if is_cuda else (),
            parameters=tuple(each.name for each in self._spec.arguments)
            if is_cuda
            else self._spec.parameters,
            returned=self._spec.returned,
            torch_uses=self._spec.rules.torch,
            operators=self._spec.rules.allowed_operators,
            scalar_arithmetic=self._spec.allows_scalar_arithmetic,
            kernelbench=self._spec.kernelbench,
            scouting=scouting,
        )
        self._sandbox.ask(request, Ready, self._case_seconds)

    def call(
        self, arguments: Arguments, *, benchmark: bool = False, choices: Choices | None = None
    ) -> CallOutcome:
        staged = StagedCase(self._arena, self._spec, arguments)
        self._arena.make_room(self._spec.limits.gpu_memory_mb << 20)
        try:
            recording = self._call(arguments, benchmark, choices or {}).recording
        except Rejection as rejection:
            _audit(rejection.recording or Recording(), arguments)
            raise

        _audit(recording, arguments)
        return CallOutcome(staged.collect(), recording)

    def rehearse(self, arguments: Arguments, *, benchmark: bool, choices: Choices) -> None:
        """Call `solve` with no data but the index inputs, which are all that a launcher may read."""
        for name, slot in arguments.slots.items():
            if slot.index and isinstance(value := arguments.inputs.get(name), torch.Tensor):
                self._arena.tensor(slot).copy_(value)

        # A dry call ends at torch's first operator, which at a task's sizes would take the host long.
        self._call(arguments, benchmark, choices, dry=self._spec.kernelbench is not None)

    def renew_time(self) -> None:
        self._sandbox.renew_time()

    def dry_call(self, arguments: Arguments) -> Recording:
        """Record `solve` with no data, and run no kernel."""
        recording = self._call(arguments, benchmark=False, choices={}, dry=True).recording
        _audit(recording, arguments)
        return recording

    def take_printed(self) -> str:
        return self._sandbox.sandbox.take_printed()

    def _call(self, arguments: Arguments, benchmark: bool, choices: Choices, *, dry: bool = False) -> Called:
        request = Call(
            arguments=tuple(arguments.layout.values()),
            sizes=arguments.cuda_numbers(cuda_parameters(self._spec)),
            benchmark=benchmark,
            choices=choices,
            dry=dry,
        )
        seconds = self._case_seconds * (_BENCHMARK_TIME_FACTOR if benchmark else 1)
        return self._sandbox.ask(request, Called, seconds)


def _audit(recording: Recording, arguments: Arguments) -> None:
    try:
        audit(recording, [slot.size for slot in arguments.slots.values()])
    except ForgedRecordingError as error:
        raise tampering(str(error)) from None


@contextmanager
def runner_session(
    machine: Machine, problem: Problem, arena: Arena, on_compile: OnCompile
) -> Iterator[RunnerSession]:
    """On leaving, no process of the submission is alive."""
    limits = problem.spec.limits
    excess = Failure(message=f"The submission held more than {limits.gpu_memory_mb} MB of GPU memory.")

    total_seconds = machine.seconds(limits.total_seconds)
    with machine.session("runner", problem, arena, total_seconds, on_compile=on_compile) as sandbox:
        try:
            yield RunnerSession(problem, arena, sandbox, machine.seconds(limits.case_seconds))
        except torch.OutOfMemoryError:
            if _frees_too_much(machine, sandbox, limits.gpu_memory_mb):
                raise Rejection(Verdict.MEMORY_LIMIT, excess) from None
            raise

        if _frees_too_much(machine, sandbox, limits.gpu_memory_mb):
            raise GpuMemoryExceeded(Verdict.MEMORY_LIMIT, excess)


def _frees_too_much(machine: Machine, session: SandboxSession, limit_mb: int) -> bool:
    """GPU memory taken behind torch's back shows in how much the runner's death sets free."""
    free_before = machine.device.free_bytes()
    session.sandbox.stop()
    return machine.device.free_bytes() - free_before > (limit_mb << 20) + _CONTEXT_BYTES
