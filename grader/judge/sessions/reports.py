"""The verdict for each way in which a sandbox can fail."""

import signal

from grader.judge.rejection import Rejection
from grader.messages import Compiling, Failed, Reason
from grader.results import Cause, Diagnosis, Failure, Verdict
from grader.sandbox import policy
from grader.sandbox.policy import Breach, Exit

_VERDICTS = {
    Reason.COMPILE: Verdict.COMPILE_ERROR,
    Reason.RUNTIME: Verdict.RUNTIME_ERROR,
    Reason.MEMORY: Verdict.MEMORY_LIMIT,
    Reason.RULE: Verdict.RULE_VIOLATION,
    Reason.WRONG_RETURN: Verdict.WRONG_ANSWER,
    Reason.DEVICE_FAULT: Verdict.RUNTIME_ERROR,
    Reason.UNSUPPORTED: Verdict.INTERNAL_ERROR,
}

# What the virtual GPU finds gets the verdict that it would come to on a GPU, if it showed there.
FINDINGS = {
    Reason.OUT_OF_BOUNDS: (Verdict.WRONG_ANSWER, Cause.OUT_OF_BOUNDS, "A kernel reaches outside its memory."),
    Reason.WILD_ACCESS: (Verdict.RUNTIME_ERROR, Cause.OUT_OF_BOUNDS, "A kernel reaches outside its memory."),
    Reason.MISALIGNED: (Verdict.RUNTIME_ERROR, Cause.MISALIGNED, "A kernel uses a misaligned address."),
    Reason.RACE: (Verdict.WRONG_ANSWER, Cause.RACE, "A kernel has a race."),
    Reason.UNWRITTEN_READ: (
        Verdict.WRONG_ANSWER,
        Cause.UNWRITTEN_READ,
        "The output depends on unwritten memory.",
    ),
    Reason.MISSED_BARRIER: (Verdict.WRONG_ANSWER, Cause.MISSED_BARRIER, "Some threads miss a barrier."),
    Reason.DEADLOCK: (Verdict.TIME_LIMIT, Cause.DEADLOCK, "A kernel never ends."),
    Reason.ASSERTION: (Verdict.RUNTIME_ERROR, Cause.ASSERTION, "An assertion in a kernel failed."),
}

_BREACHES = {
    Breach.TASKS: f"The submission reached the limit of {policy.MAX_TASKS} processes and threads.",
    Breach.DISK: (
        f"The submission wrote more than {policy.MAX_SCRATCH_BYTES >> 20} MB "
        f"or {policy.MAX_SCRATCH_FILES} files."
    ),
    Breach.OUTPUT: f"The submission printed more than {policy.MAX_OUTPUT_BYTES >> 20} MB.",
}


def reported(reply: Failed) -> Rejection:
    failure = Failure(
        message=reply.message,
        line=reply.line,
        traceback=reply.traceback,
        rule=reply.rule,
        device_fault=reply.reason is Reason.DEVICE_FAULT,
    )
    if reply.reason not in FINDINGS:
        return Rejection(
            _VERDICTS[reply.reason],
            failure,
            reply.reason,
            reply.recording,
            lacking=reply.lacking,
            site=reply.site,
        )

    verdict, cause, headline = FINDINGS[reply.reason]
    diagnosis = Diagnosis(cause=cause, explanation=reply.message)
    return Rejection(verdict, failure, reply.reason, reply.recording, site=reply.site).amended(
        message=headline, diagnosis=diagnosis
    )


def while_compiling(rejection: Rejection, compiling: Compiling | None) -> Rejection:
    """A limit that the compiler met says nothing of how the kernel would run."""
    is_limit = rejection.verdict in (Verdict.TIME_LIMIT, Verdict.MEMORY_LIMIT)
    if not is_limit or compiling is None or compiling.what is None:
        return rejection

    message = (
        f"{rejection.failure.message} It was still compiling {compiling.what}. Look for a long loop that is "
        "unrolled, as by tl.static_range or #pragma unroll, for a huge block, or for many configurations."
    )
    return rejection.amended(message=message, line=compiling.line)


def ended(report: Exit) -> Rejection:
    if report.breach is Breach.MEMORY:
        return Rejection(Verdict.MEMORY_LIMIT, Failure(message="The submission ran out of memory."))

    if report.breach is not None:
        message = _BREACHES[report.breach]
    elif report.code < 0:
        message = f"The process was killed by signal {-report.code} ({signal.strsignal(-report.code)})."
    else:
        message = f"The process exited with status {report.code} before solve returned."
    return Rejection(Verdict.RUNTIME_ERROR, Failure(message=message))
