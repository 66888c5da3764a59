"""Beside a card, the small cases' recordings run on the virtual GPU too, which sees what outputs cannot show.
So do a few blocks of the larger cases, since a launcher may keep its fastest kernel for those.

Each begins once it is recorded, on a spare core, in a sandbox and an arena that the runner cannot reach.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Self

from grader.cancellation import cancelled_by
from grader.judge.background import Background, awaited
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.trials import Trial
from grader.judge.checks.replays import checked_replay
from grader.judge.checks.rules import check_accesses
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection, with_evidence
from grader.judge.scorecard import Scorecard
from grader.judge.sessions.replayer import Replayable, ReplayerSession, replayer_session, spot_check_of
from grader.judge.sessions.reports import FINDINGS
from grader.judge.submission import Submission
from grader.messages import Reason, SpotCheck
from grader.recording.schema import Recording
from grader.results import Verdict
from grader.sandbox.cgroup import usable_cores

MAX_INSPECTORS = 4

# For each inspector, in all.
_SECONDS = 30


@dataclass
class _Inspection:
    trial: Trial
    configuration: str | None
    recording: Recording
    subject: Arguments | SpotCheck
    rejection: Rejection | None = None
    is_done: bool = False


class Inspections:
    """Leaving waits for all. What they find comes before a later failure, as it would without a card."""

    def __init__(self, machine: Machine, submission: Submission, card: Scorecard) -> None:
        self._machine = machine.virtual()
        self._submission = submission
        self._card = card
        wanted = max(1, usable_cores() // machine.gradings // 4)
        self._room = 0 if machine.device.sees_accesses else min(wanted, MAX_INSPECTORS)
        self._threads = Background[None](self._room)
        self._inspectors: list[Future[None]] = []
        self._queue: SimpleQueue[_Inspection | None] = SimpleQueue()
        self._all: list[_Inspection] = []
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._threads, ExitStack() as stopping:
            stopping.callback(self._stop.set)
            for _ in self._inspectors:
                self._queue.put(None)

            if error is None or isinstance(error, Rejection):
                for inspector in self._inspectors:
                    awaited(inspector)
                self._conclude()

    @property
    def are_incomplete(self) -> bool:
        """Once they are left with no finding: the virtual GPU could not run some case."""
        return any(each.rejection is not None for each in self._all)

    def expect(self, trials: Sequence[Trial]) -> None:
        self._arena_bytes = max((trial.first.arena_bytes for trial in trials if trial.is_small), default=1)

    def begin(self, trial: Trial, recording: Recording, configuration: str | None) -> None:
        if not self._room:
            return

        subject = trial.first.on_host() if trial.is_small else spot_check_of(trial.first, recording)
        self._all.append(_Inspection(trial, configuration, recording, subject))
        self._queue.put(self._all[-1])
        waiting = sum(not each.is_done for each in self._all)
        if len(self._inspectors) < min(self._room, waiting):
            self._inspectors.append(self._threads.submit(self._work))

    def _work(self) -> None:
        machine, problem = self._machine, self._submission.problem
        with (
            cancelled_by(self._stop),
            machine.device.arena(self._arena_bytes) as arena,
            replayer_session(machine, problem, arena, _SECONDS * machine.time_scale) as replayer,
        ):
            fatal = None
            for inspection in iter(self._queue.get, None):
                try:
                    inspection.rejection = fatal or self._inspect(replayer, inspection)
                except Rejection as rejection:
                    inspection.rejection = fatal = rejection
                inspection.is_done = True

    def _inspect(self, replayer: ReplayerSession, inspection: _Inspection) -> Rejection | None:
        """Raises what has ended the sandbox."""
        trial, recording, arguments = inspection.trial, inspection.recording, inspection.subject
        exhibit = self._card.exhibits.of(trial, inspection.configuration)
        try:
            if isinstance(arguments, SpotCheck):
                replayer.spot_check(arguments)
                return None

            with with_evidence(trial, arguments, recording):
                replayer.prepare(Replayable(recording, cubins=()), arguments)
                observed = checked_replay(self._submission, replayer, arguments, exhibit).observed
            check_accesses(
                self._submission.problem.spec.rules, recording, arguments.sizes, observed, trial.name
            )
        except Rejection as rejection:
            if rejection.is_replayed and rejection.reason is None:
                raise
            return rejection
        return None

    def _conclude(self) -> None:
        failed = [(each, each.rejection) for each in self._all if each.rejection is not None]
        for inspection, rejection in failed:
            if rejection.reason in FINDINGS or not rejection.is_replayed:
                with self._card.blaming(inspection.trial, inspection.configuration):
                    raise rejection

        if failed:
            count = len({inspection.trial for inspection, _ in failed})
            self._card.note_unchecked(
                f"Stray accesses and races were not looked for in {count} case{'s' * (count != 1)}. "
                f"{_obstacle(failed[0][1])}"
            )


def _obstacle(rejection: Rejection) -> str:
    if rejection.lacking:
        return f"The virtual GPU cannot run {rejection.lacking}."
    if rejection.reason is Reason.UNSUPPORTED:
        return rejection.failure.message
    if rejection.verdict is Verdict.TIME_LIMIT:
        return "They take the virtual GPU too long."
    return f"The virtual GPU could not finish: {rejection.failure.message}"
