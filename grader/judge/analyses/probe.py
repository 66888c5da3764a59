"""A source that is called on arguments of the judge's choice, after the verdict is settled.

Trust boundary: the learner's source and a problem's sample each run in a runner's sandbox of their own. What
they print is dropped.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Self

from grader.cancellation import cancelled_after, raise_if_cancelled
from grader.devices.arena import Arena
from grader.errors import Cancelled
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.trials import Trial
from grader.judge.checks.replays import check_replay
from grader.judge.checks.rules import check_steps
from grader.judge.compiling.compilers import Compilers
from grader.judge.exhibits import Exhibit
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection
from grader.judge.sessions.replayer import Replayable, ReplayerSession, replayer_session
from grader.judge.sessions.runner import CallOutcome, RunnerSession, runner_session
from grader.judge.submission import Submission
from grader.messages import Choices
from grader.problems import Problem
from grader.problems.samples import Sample

_LEAST_ARENA_BYTES = 4 << 20


@contextmanager
def at_most(seconds: float) -> Iterator[None]:
    """Leaves the block when the time is up."""
    try:
        with cancelled_after(seconds):
            yield
    except Cancelled:
        raise_if_cancelled()


def sample_probe(machine: Machine, problem: Problem, sample: Sample) -> "Probe":
    """A problem's samples are near copies of each other, so they share their compiled kernels."""
    return Probe(machine, Submission(problem, sample.source, sample.language, f"samples of {problem.folder}"))


class Probe:
    """Starts its sandboxes when it needs them, and again after they have ended. On a GPU, hold a turn."""

    def __init__(self, machine: Machine, submission: Submission, choices: Choices | None = None) -> None:
        self.choices = choices
        self.machine = machine
        self.submission = submission
        self._resources = ExitStack()
        self._arena: Arena
        self._runner: RunnerSession | None = None
        self._replayer: ReplayerSession | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._runner = self._replayer = None
        with suppress(Rejection):
            self._resources.close()

    def call(self, arguments: Arguments) -> CallOutcome:
        """Raises `Rejection`."""
        with self._closing_if_ended():
            return self._runner_for(arguments).call(arguments, choices=self.choices)

    def failure(self, arguments: Arguments, *, replayed: bool = False) -> Rejection | None:
        """With `replayed`, the virtual GPU's checks run too, and those of the rules on memory."""
        spec = self.submission.problem.spec
        try:
            outcome, recording = self.call(arguments)
            if replayed:
                with self._closing_if_ended():
                    self._replayer = self._replayer or self._resources.enter_context(
                        replayer_session(self.machine, self.submission.problem, self._arena)
                    )
                    trial = Trial("", "custom", True, spec, lambda _: arguments.inputs)
                    check_replay(
                        self.submission, self._replayer, trial, Replayable(recording, cubins=()), Exhibit()
                    )

            self.submission.answer(arguments).check(outcome)
            check_steps(spec, arguments, recording)
        except Rejection as rejection:
            return rejection
        return None

    def _runner_for(self, arguments: Arguments) -> RunnerSession:
        if self._runner is not None and arguments.arena_bytes <= self._arena.size:
            return self._runner

        self.close()
        enter, device = self._resources.enter_context, self.machine.device
        self._arena = enter(device.arena(max(arguments.arena_bytes, _LEAST_ARENA_BYTES)))
        compilers = enter(Compilers(self.machine, self.submission))
        runner = enter(runner_session(self.machine, self.submission.problem, self._arena, compilers.deliver))
        runner.load(self.submission)
        self._runner = runner
        return runner

    @contextmanager
    def _closing_if_ended(self) -> Iterator[None]:
        """A sandbox that has reported its own failure can go on."""
        try:
            yield
        except Rejection as rejection:
            if rejection.reason is None:
                self.close()
            raise
        except Cancelled:
            self.close()
            raise
