"""The judge's conversation with one replayer."""

from collections.abc import Iterator
from contextlib import contextmanager

from grader.devices.arena import Arena
from grader.judge.arguments import Arguments
from grader.judge.guest import Guest, tampering
from grader.judge.host import Host
from grader.judge.rejection import Rejection
from grader.judge.stage import Outcome, Stage
from grader.problems import Problem
from grader.protocol import Clock, Prepare, Prepared, Replay, Replayed, Resources
from grader.recording import Recording
from grader.results import Cause, Diagnosis, Verdict


class ReplayerSession:
    def __init__(self, problem: Problem, arena: Arena, guest: Guest, case_seconds: float) -> None:
        self._spec = problem.spec
        self._arena = arena
        self._guest = guest
        self._case_seconds = case_seconds
        self._steps = 0

    def prepare(self, recording: Recording, arguments: Arguments) -> tuple[Resources, ...]:
        request = Prepare(slots=tuple(arguments.slots.values()), recording=recording)
        kernels = self._guest.ask(request, Prepared, self._case_seconds).kernels
        if len(kernels) != len(recording.kernels):
            raise tampering("resources for other kernels")

        self._steps = len(recording.steps)
        return kernels

    def replay(
        self, arguments: Arguments, clock: Clock = "off", shift: int = 0, next_shift: int | None = None
    ) -> tuple[Outcome, tuple[float, ...]]:
        """The judge is idle on the GPU from the staging until the reply."""
        stage = Stage(self._arena, self._spec, arguments, shift)
        request = Replay(clock=clock, shift=shift, next_shift=next_shift)
        times = self._guest.ask(request, Replayed, self._case_seconds).microseconds
        if len(times) != {"off": 0, "whole": 1, "steps": self._steps}[clock]:
            raise tampering("times for other steps")
        return stage.collect(), times


@contextmanager
def replayer_session(host: Host, problem: Problem, arena: Arena) -> Iterator[ReplayerSession]:
    limits = problem.spec.limits
    with host.guest("replayer", problem, arena, limits.total_seconds * host.time_scale) as guest:
        yield ReplayerSession(problem, arena, guest, limits.case_seconds * host.time_scale)


@contextmanager
def blaming_replay() -> Iterator[None]:
    """A wrong answer in here comes from steps that were right when `solve` ran them."""
    try:
        yield
    except Rejection as rejection:
        if rejection.verdict is not Verdict.WRONG_ANSWER:
            raise

        explanation = (
            "solve gave the right answer, but its kernels alone, replayed on new values, did not. Either "
            "they have a race, or part of the result comes from elsewhere: the host, an earlier call, or a "
            "tensor of more than 1 MB that was not allocated in this call, by torch.empty, zeros, full or "
            "cudaMalloc."
        )
        raise rejection.amended(
            diagnosis=Diagnosis(cause=Cause.REPLAY_DIFFERS, explanation=explanation)
        ) from None
