"""Draws a failing case. Its kernels run once more on the virtual GPU, this time past races and strays."""

from contextlib import suppress
from dataclasses import replace

from grader.judge.machine import Machine
from grader.judge.rejection import Rejection
from grader.judge.sessions.replayer import Replayable, replayer_session
from grader.judge.submission import Submission
from grader.messages import Reason, Replay

_SECONDS = 2


def with_picture(rejection: Rejection, machine: Machine, submission: Submission) -> Rejection:
    """`machine` has a virtual GPU. The picture is left out if that fails, or takes too long."""
    recording, arguments, case = rejection.recording, rejection.arguments, rejection.failure.case
    if not (submission.wants_lessons and recording and arguments) or rejection.reason is Reason.UNSUPPORTED:
        return rejection

    with (
        suppress(Rejection),
        machine.device.arena(arguments.arena_bytes) as arena,
        replayer_session(machine, submission.problem, arena, _SECONDS * machine.time_scale) as replayer,
    ):
        replayer.prepare(Replayable(recording, cubins=()), arguments)
        request = Replay(checked=False, drawn=True, forgiving=True, site=rejection.site)
        picture = replayer.replay(arguments, request).observed.picture
        if picture and picture.launches:
            rejection = replace(rejection, picture=picture.model_copy(update={"case": case or ""}))
    return rejection
