"""More copies of the submission, which run ahead of the runner to find the kernels that it will need.

Their launches do nothing. They turn kernels into IR and give the compilers a start. A scout is trusted no
more than the runner, which could launch any kernel that it liked: whatever is launched, the judge checks.
"""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Self

from grader.errors import GraderError
from grader.judge.background import Background, awaited
from grader.judge.cases.trials import Trial
from grader.judge.compiling.compilers import Compilers
from grader.judge.machine import HELPER_MEMORY_MB, Machine
from grader.judge.rejection import Rejection
from grader.judge.sessions.runner import RunnerSession
from grader.judge.submission import Submission
from grader.messages import Choices
from grader.sandbox.cgroup import usable_cores
from grader.sandbox.client import Sandbox

MAX_SCOUTS = 5

_SECONDS = 10


def scouts_for(trials: Sequence[Trial], submission: Submission, gradings: int) -> int:
    """One for every three cores, since compiling takes the others. On one core a scout would only delay."""
    if not submission.toolchain.compiles_ahead or usable_cores() == 1:
        return 0
    if submission.problem.spec.kernelbench and any(trial.first.device.type != "meta" for trial in trials):
        # Its cases are scouted only in outline.
        return 0
    return min(max(1, usable_cores() // gradings // 3), MAX_SCOUTS, len(trials))


class Scouts:
    """Each starts and ends in a thread of its own, so the runner waits for none. Leaving ends them all."""

    def __init__(
        self,
        machine: Machine,
        submission: Submission,
        trials: Sequence[Trial],
        arena_bytes: int,
        compilers: Compilers,
    ) -> None:
        self._machine = machine.virtual()
        self._submission = submission
        self._compilers = compilers
        self._queue: SimpleQueue[tuple[Trial, Choices] | None] = SimpleQueue()
        self._sandboxes: list[Sandbox] = []
        self._is_dismissed = False
        self._lock = threading.Lock()

        # With few cores, nothing more is compiled for a submission that fails an example.
        trials = [trial for trial in trials if trial.name not in compilers.scouted]
        count = scouts_for(trials, submission, machine.gradings)
        self._held_back = [trial for trial in trials if count == 1 and not trial.is_visible]
        for trial in trials[: len(trials) - len(self._held_back)]:
            self.send(trial, {})

        self._threads = Background[None](count)
        self._scouts = [self._threads.submit(partial(self._scout, arena_bytes)) for _ in range(count)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._threads:
            self.dismiss()

        # A scout whose end was not confirmed may be alive.
        for scout in self._scouts:
            if not scout.cancelled():
                scout.result()

    def send(self, trial: Trial, choices: Choices) -> None:
        self._queue.put((trial, choices))

    def examples_have_passed(self) -> None:
        self._send_the_rest()
        self._compilers.go_by_keys()

    def finish(self) -> None:
        """Wait until all that they find is compiled, or they have had their time."""
        self._send_the_rest()
        for _ in self._scouts:
            self._queue.put(None)

        deadline = time.monotonic() + _SECONDS * self._machine.time_scale
        with suppress(TimeoutError):
            for scout in self._scouts:
                awaited(scout, deadline)
            self._compilers.wait_until_idle(deadline)

    def _send_the_rest(self) -> None:
        while self._held_back:
            self.send(self._held_back.pop(0), {})

    def dismiss(self) -> None:
        """Have them killed, and return at once."""
        with self._lock:
            self._is_dismissed = True
            for sandbox in self._sandboxes:
                sandbox.interrupt()
                self._queue.put(None)

    def _scout(self, arena_bytes: int) -> None:
        machine, problem = self._machine, self._submission.problem
        seconds = _SECONDS * machine.time_scale
        with (
            machine.device.arena(arena_bytes) as arena,
            machine.session(
                "runner", problem, arena, seconds, HELPER_MEMORY_MB, self._compilers.begin
            ) as session,
        ):
            with self._lock:
                if self._is_dismissed:
                    return
                self._sandboxes.append(session.sandbox)

            scout = RunnerSession(problem, arena, session, seconds)
            with suppress(Rejection, GraderError):
                scout.load(self._submission, scouting=True)
                for trial, choices in iter(self._queue.get, None):
                    scout.rehearse(trial.first, benchmark=trial.kind == "benchmark", choices=choices)
                    self._compilers.scouted.add(trial.name)
