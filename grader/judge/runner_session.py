"""The judge's conversation with one runner."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from grader.devices.arena import Arena
from grader.judge.arguments import Arguments
from grader.judge.audit import ForgedRecordingError, audit
from grader.judge.guest import Guest, OnCompile, tampering
from grader.judge.host import Host
from grader.judge.rejection import Rejection
from grader.judge.stage import Outcome, Stage
from grader.languages import Language
from grader.problems import Problem
from grader.problems.signatures import cuda_parameters, named_sizes
from grader.protocol import Call, Called, Kernels, Load, Ready, Replay, Replayed
from grader.recording import Recording
from grader.results import Failure, Verdict

# The interpreter is slow, and on the benchmark autotune compiles every configuration.
_INTERPRETER_TIME_FACTOR = 3
_BENCHMARK_TIME_FACTOR = 4

# A CUDA context and its libraries, which are not the submission's doing.
_CONTEXT_BYTES = 2 << 30


@dataclass(frozen=True)
class Attempt:
    outcome: Outcome
    recording: Recording
    overflow_line: int | None


class OverweightError(Rejection):
    """A runner did its work, and too much GPU memory came free as it died. Some may be another's."""


class RunnerSession:
    def __init__(self, host: Host, problem: Problem, arena: Arena, guest: Guest, case_seconds: float) -> None:
        self._host = host
        self._spec = problem.spec
        self._arena = arena
        self._guest = guest
        self._case_seconds = case_seconds

    def load(self, source: str, language: Language, *, kernels: Kernels) -> None:
        request = Load(
            source=source,
            language=language,
            cuda_parameters=cuda_parameters(self._spec) if language is Language.CUDA else (),
            parameters=tuple(argument.name for argument in self._spec.arguments),
            torch_uses=self._spec.rules.torch,
            kernels=kernels,
            pretended_gpu=self._host.pretended_gpu,
        )
        self._guest.ask(request, Ready, self._case_seconds)

    def call(self, arguments: Arguments, *, benchmark: bool = False) -> Attempt:
        stage = Stage(self._arena, self._spec, arguments)
        reply = self._call(arguments, benchmark)

        try:
            audit(
                reply.recording,
                [slot.size for slot in arguments.slots.values()],
                gpu=self._host.gpu is not None,
            )
        except ForgedRecordingError as error:
            raise tampering(str(error)) from None
        return Attempt(stage.collect(), reply.recording, reply.overflow_line)

    def rehearse(self, arguments: Arguments, *, benchmark: bool) -> None:
        """Call `solve` with no data but the index inputs, which are all that a launcher may read."""
        for name, slot in arguments.slots.items():
            if slot.index and isinstance(value := arguments.inputs.get(name), torch.Tensor):
                self._arena.tensor(slot).copy_(value)
        self._call(arguments, benchmark)

    def redo(self, arguments: Arguments) -> Outcome:
        """Have the interpreter repeat the last call's steps on other values."""
        stage = Stage(self._arena, self._spec, arguments)
        self._guest.ask(Replay(), Replayed, self._case_seconds)
        return stage.collect()

    def take_printed(self) -> str:
        return self._guest.sandbox.take_printed()

    def _call(self, arguments: Arguments, benchmark: bool) -> Called:
        sizes = tuple(arguments.sizes[name] for name in named_sizes(self._spec))
        request = Call(arguments=tuple(arguments.layout.values()), sizes=sizes, benchmark=benchmark)
        seconds = self._case_seconds * (_BENCHMARK_TIME_FACTOR if benchmark else 1)
        return self._guest.ask(request, Called, seconds)


@contextmanager
def runner_session(
    host: Host,
    problem: Problem,
    arena: Arena,
    seconds: float | None = None,
    on_compile: OnCompile | None = None,
) -> Iterator[RunnerSession]:
    """On leaving, no process of the submission is alive. `seconds` replaces the problem's time limits."""
    limits = problem.spec.limits
    scale = host.time_scale * (1 if host.gpu else _INTERPRETER_TIME_FACTOR)
    overweight = Failure(message=f"The submission held more than {limits.gpu_memory_mb} MB of GPU memory.")

    total_seconds = seconds or limits.total_seconds * scale
    with host.guest("runner", problem, arena, total_seconds, on_compile=on_compile) as guest:
        try:
            yield RunnerSession(host, problem, arena, guest, seconds or limits.case_seconds * scale)
        except torch.OutOfMemoryError:
            if _dies_overweight(host, guest, limits.gpu_memory_mb):
                raise Rejection(Verdict.MEMORY_LIMIT, overweight) from None
            raise

        if _dies_overweight(host, guest, limits.gpu_memory_mb):
            raise OverweightError(Verdict.MEMORY_LIMIT, overweight)


def _dies_overweight(host: Host, guest: Guest, limit_mb: int) -> bool:
    """GPU memory taken behind torch's back shows in how much the runner's death sets free."""
    if host.gpu is None:
        return False

    free_before = host.gpu.free_bytes()
    guest.sandbox.stop()
    return host.gpu.free_bytes() - free_before > (limit_mb << 20) + _CONTEXT_BYTES
