"""After a wrong answer or a fault, the failing case is replayed on the virtual GPU, which names the line."""

import dataclasses

from grader.judge.cases.arguments import Arguments
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection, tampering
from grader.judge.sessions.replayer import Replayable, ReplayerSession, replayer_session
from grader.judge.sessions.reports import FINDINGS
from grader.judge.submission import Submission
from grader.messages import Reason, Replay
from grader.results import Cause, Diagnosis, Verdict

_SECONDS = 5


def explained(rejection: Rejection, machine: Machine, submission: Submission) -> Rejection:
    """`machine` has a virtual GPU. What that finds decides, so that every device gives one verdict."""
    is_unchecked_claim = rejection.reason is Reason.UNSUPPORTED and not rejection.is_replayed
    try:
        return _traced(rejection, machine, submission) if _can_explain(rejection) else _believed(rejection)
    except Rejection as found:
        if found.reason in FINDINGS or (found.reason is Reason.UNSUPPORTED and is_unchecked_claim):
            failure, found.configuration = rejection.failure, rejection.configuration
            found.recording, found.arguments = rejection.recording, rejection.arguments
            return found.amended(case=failure.case, mismatch=failure.mismatch, traceback=failure.traceback)
        return _believed(rejection)


def _can_explain(rejection: Rejection) -> bool:
    is_explained = rejection.is_replayed and rejection.reason is not Reason.DEVICE_FAULT
    return rejection.recording is not None and rejection.arguments is not None and not is_explained


def _believed(rejection: Rejection) -> Rejection:
    """A runner must not be able to turn its own failure into the platform's."""
    if rejection.reason is not Reason.UNSUPPORTED or rejection.is_replayed:
        return rejection
    if rejection.recording is None:
        return dataclasses.replace(rejection, verdict=Verdict.RUNTIME_ERROR)
    return tampering("a report of a lacking instruction that its kernels do not bear out")


def _traced(rejection: Rejection, machine: Machine, submission: Submission) -> Rejection:
    """Raises what the virtual GPU finds."""
    assert rejection.recording is not None and rejection.arguments is not None
    arguments = rejection.arguments

    # A fault must be reproduced however long that takes. A wrong answer's cause is worth only a short wait.
    seconds = None if rejection.reason is Reason.UNSUPPORTED else _SECONDS * machine.time_scale
    with (
        machine.device.arena(arguments.arena_bytes) as arena,
        replayer_session(machine, submission.problem, arena, seconds) as replayer,
    ):
        replayer.prepare(Replayable(rejection.recording, cubins=()), arguments)
        replayer.replay(arguments, Replay())
        return _with_origin(_believed(rejection), replayer, arguments)


def _with_origin(rejection: Rejection, replayer: ReplayerSession, arguments: Arguments) -> Rejection:
    if not rejection.has_non_finite or not (
        origin := replayer.replay(arguments, Replay(trace=True)).non_finite
    ):
        return rejection

    assert rejection.failure.mismatch is not None
    where = f" on line {origin.line}" if origin.line else ""
    if origin.value == "infinity":
        event, advice = (
            "overflowed to infinity",
            "Rearrange that step so that its result stays within the range of its type.",
        )
    else:
        event, advice = (
            "became NaN",
            "Look for 0 / 0, 0 * inf, inf - inf, or a root or logarithm of a negative number.",
        )

    explanation = (
        f"A value {event}{where}, and {rejection.failure.mismatch.argument} holds NaN or infinity. {advice}"
    )
    cause = Cause.OVERFLOW if origin.value == "infinity" else Cause.INVALID_OPERATION
    return rejection.amended(line=origin.line, diagnosis=Diagnosis(cause=cause, explanation=explanation))
