"""The judge's conversation with one replayer."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import torch

from grader.devices.arena import Arena
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.staging import Outcome, StagedCase
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection, tampering
from grader.judge.sessions.sandbox import Expected, SandboxSession
from grader.messages import (
    MAX_KNOWN_BYTES,
    Experiment,
    Experimented,
    Lap,
    NonFinite,
    Observed,
    Prepare,
    Prepared,
    Replay,
    Replayed,
    Request,
    SpotCheck,
)
from grader.problems import Problem
from grader.recording.schema import Recording


class Replayable(NamedTuple):
    recording: Recording
    cubins: tuple[bytes, ...]
    """What the compilers have made of its PTX."""


class ReplayOutcome(NamedTuple):
    outcome: Outcome
    lap: Lap | None
    non_finite: NonFinite | None
    observed: Observed


class ExperimentOutcome(NamedTuple):
    outcome: Outcome
    written_words: int


class ReplayerSession:
    def __init__(
        self,
        problem: Problem,
        arena: Arena,
        start: Callable[[], SandboxSession],
        case_seconds: float,
        *,
        is_card: bool,
    ) -> None:
        self.is_card = is_card
        self.has_left_unfenced = False
        self._spec = problem.spec
        self.arena = arena
        self._start = start
        self._sandbox = start()
        self._case_seconds = case_seconds

    @property
    def is_exposed(self) -> bool:
        """Kernels can reach all of the replayer's memory, so its times prove nothing."""
        return self._sandbox.wait_until_attached().is_exposed

    def prepare(self, steps: Replayable, arguments: Arguments) -> Prepared:
        self.arena.make_room(self._spec.limits.gpu_memory_mb << 20)
        self._prepared = Prepare(
            slots=tuple(arguments.slots.values()), recording=steps.recording, cubins=steps.cubins
        )
        reply = self._ask(self._prepared, Prepared)
        if len(reply.kernels) != len(steps.recording.kernels):
            raise tampering("resources for other kernels")
        return reply

    def replay(self, arguments: Arguments, request: Replay, seconds: float | None = None) -> ReplayOutcome:
        """The judge is idle on the GPU from the staging until the reply."""
        staged = StagedCase(self.arena, self._spec, arguments, request.shift)
        if not request.timed:
            self.arena.make_room(self._spec.limits.gpu_memory_mb << 20)

        reply = self._ask(request, Replayed, seconds or self._case_seconds * (3 if request.fenced else 1))
        self.has_left_unfenced |= reply.unfenced

        if request.timed and (
            reply.lap is None or len(reply.lap.steps_us) != len(self._prepared.recording.steps)
        ):
            raise tampering("times for other steps")
        return ReplayOutcome(staged.collect(), reply.lap, reply.non_finite, reply.observed)

    def experiment(self, arguments: Arguments, request: Experiment) -> ExperimentOutcome | None:
        """None if it makes a kernel fault or hang, as it may a correct one. A new sandbox then takes over."""
        staged = StagedCase(self.arena, self._spec, arguments)
        try:
            reply = self._ask(request, Experimented)
        except Rejection:
            self.restart()
            self._ask(self._prepared, Prepared)
            return None
        return ExperimentOutcome(staged.collect(), reply.written_words)

    def restart(self) -> None:
        """A new sandbox takes over, with nothing prepared."""
        self._sandbox.sandbox.stop()
        self._sandbox = self._start()

    def replay_in_place(self, request: Replay, seconds: float) -> None:
        """The caller fills the arena, and reads it."""
        self._ask(request, Replayed, seconds)

    def spot_check(self, request: SpotCheck) -> None:
        self._ask(request, Replayed)

    def _ask(self, request: Request, expected: type[Expected], seconds: float | None = None) -> Expected:
        try:
            return self._sandbox.ask(request, expected, seconds or self._case_seconds)
        except Rejection as rejection:
            raise dataclasses.replace(rejection, recording=None, is_replayed=True) from None


def spot_check_of(arguments: Arguments, recording: Recording) -> SpotCheck:
    """This copies from the card, so it belongs inside a turn."""
    integers = {
        name: value.contiguous().view(-1).view(torch.uint8).numpy(force=True).tobytes()
        for name, slot in arguments.slots.items()
        if isinstance(value := arguments.inputs.get(name), torch.Tensor)
        and not (value.is_floating_point() or value.is_meta or slot.strides)
        and 0 < slot.size <= MAX_KNOWN_BYTES
    }
    return SpotCheck(slots=tuple(arguments.slots.values()), recording=recording, integers=integers)


@contextmanager
def replayer_session(
    machine: Machine, problem: Problem, arena: Arena, seconds: float | None = None
) -> Iterator[ReplayerSession]:
    """`seconds` replaces the problem's time limits."""
    limits = problem.spec.limits
    total_seconds = seconds or machine.seconds(limits.total_seconds)
    with ExitStack() as sandboxes:

        def start() -> SandboxSession:
            return sandboxes.enter_context(machine.session("replayer", problem, arena, total_seconds))

        case_seconds = seconds or machine.seconds(limits.case_seconds)
        yield ReplayerSession(problem, arena, start, case_seconds, is_card=not machine.device.sees_accesses)
