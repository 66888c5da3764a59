"""On a card, the kernels of cases that are too large to inspect must be right with their warps stalled."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from grader.judge.checks.replays import REPLAY_DRAW
from grader.judge.compiling.compilers import Compilers
from grader.judge.machine import Machine
from grader.judge.recorded import Recorded
from grader.judge.rejection import Rejection
from grader.judge.scorecard import Scorecard
from grader.judge.sessions.replayer import Replayable, ReplayerSession
from grader.judge.sessions.reports import FINDINGS
from grader.judge.submission import Submission
from grader.messages import Reason, Replay
from grader.recording.stalls import with_stalls
from grader.results import Diagnosis, Failure

_SECONDS = 10

# In CUDA's words, what a kernel has done. A refused launch or a watchdog's time-out may come from the stalls.
_OWN_FAULT = re.compile("illegal|misaligned|assert")


def check_stalled_warps(
    machine: Machine,
    submission: Submission,
    replayer: ReplayerSession,
    calls: Sequence[Recorded],
    compilers: Compilers,
    card: Scorecard,
) -> None:
    seconds = machine.seconds(_SECONDS)
    for call in _covering(calls):
        with card.blaming(call.trial, call.configuration):
            if not _has_passed(submission, replayer, call, compilers, seconds):
                card.note_unchecked(
                    f"The kernels of {call.trial.name} could not run with their warps stalled."
                )
                replayer.restart()


def _has_passed(
    submission: Submission, replayer: ReplayerSession, call: Recorded, compilers: Compilers, seconds: float
) -> bool:
    """False if it lacks the time or the registers for the stalls. On these very values it has been right."""
    arguments, stalled = call.trial.redraw(REPLAY_DRAW), with_stalls(call.steps.recording)
    try:
        replayer.prepare(Replayable(stalled, compilers.cubins(stalled)), arguments)
        outcome = replayer.replay(arguments, Replay(checked=False), seconds).outcome
    except Rejection as rejection:
        if rejection.reason is Reason.DEVICE_FAULT and _OWN_FAULT.search(rejection.failure.message):
            raise _as_race(rejection, "faults") from None
        return False

    try:
        submission.answer(arguments).check(outcome)
    except Rejection as rejection:
        raise _as_race(rejection, "is wrong") from None
    return True


def _covering(calls: Sequence[Recorded]) -> Iterator[Recorded]:
    """Of the large cases, from the benchmarks down, each that launches a kernel which none before it has."""
    seen: set[tuple[bytes, str]] = set()
    for call in reversed(calls):
        recording = call.steps.recording
        kernels = {(recording.code[each.code].ptx, each.symbol) for each in recording.kernels}
        if not call.trial.is_small and not kernels <= seen:
            seen |= kernels
            yield call


def _as_race(rejection: Rejection, event: str) -> Rejection:
    verdict, cause, headline = FINDINGS[Reason.RACE]
    explanation = (
        f"The same call is right as it stands, and {event} when its warps are held back for some "
        "microseconds, as a GPU may do. Look for a missing barrier between a store and another thread's load "
        "or store of the same place, or for two blocks that use one place."
    )
    failure = Failure(
        message=headline,
        mismatch=rejection.failure.mismatch,
        diagnosis=Diagnosis(cause=cause, explanation=explanation),
    )
    return replace(rejection, verdict=verdict, failure=failure, reason=Reason.RACE, factor=None)
