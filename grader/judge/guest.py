"""A sandbox as the judge talks to it: every way in which it can fail becomes a verdict."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

from grader.devices.arena import Arena
from grader.errors import GraderError
from grader.judge.rejection import Rejection, violation
from grader.protocol import REPLIES, Attach, Compiled, Failed, Needed, Ready, Reply, Request
from grader.results import Cause, Diagnosis, Failure, Verdict
from grader.sandbox import policy
from grader.sandbox.channel import ProtocolError
from grader.sandbox.client import Sandbox, SandboxEndedError
from grader.sandbox.policy import Breach, Exit

Expected = TypeVar("Expected", bound=Reply)
OnCompile = Callable[[Needed, float], Compiled]
"""Answers a request by a deadline, or raises TimeoutError."""

_ATTACH_SECONDS = 120
_VERDICTS = {
    "compile": Verdict.COMPILE_ERROR,
    "runtime": Verdict.RUNTIME_ERROR,
    "memory": Verdict.MEMORY_LIMIT,
    "rule": Verdict.RULE_VIOLATION,
    "out_of_bounds": Verdict.WRONG_ANSWER,
    "wild_access": Verdict.RUNTIME_ERROR,
    "unsupported": Verdict.INTERNAL_ERROR,
}
_BREACHES = {
    Breach.TASKS: f"The submission reached the limit of {policy.MAX_TASKS} processes and threads.",
    Breach.DISK: (
        f"The submission wrote more than {policy.MAX_SCRATCH_BYTES >> 20} MB "
        f"or {policy.MAX_SCRATCH_FILES} files."
    ),
    Breach.OUTPUT: f"The submission printed more than {policy.MAX_OUTPUT_BYTES >> 20} MB.",
}


class Guest:
    def __init__(
        self,
        sandbox: Sandbox,
        arena: Arena,
        attach: Attach,
        total_seconds: float,
        on_compile: OnCompile | None,
    ) -> None:
        """Returns at once. The sandbox gets ready, which on a GPU takes a while, in the meantime."""
        self.sandbox = sandbox
        self._total_seconds = self._seconds_left = self._refundable_seconds = total_seconds
        self._on_compile = on_compile
        self._attached = False
        self._on_gpu = attach.gpu
        try:
            sandbox.send(attach, time.monotonic() + _ATTACH_SECONDS, [arena.descriptor])
        except SandboxEndedError:
            raise GraderError("The sandbox ended before it had started.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.sandbox.stop()

    def wait_until_attached(self) -> None:
        """No untrusted code has run yet, so a failure here is the platform's."""
        if not self._attached:
            try:
                self._attached = isinstance(
                    self.sandbox.receive(REPLIES, time.monotonic() + _ATTACH_SECONDS), Ready
                )
            except (SandboxEndedError, TimeoutError):
                raise GraderError(
                    f"The sandbox could not use the device. {self.sandbox.take_printed()}"
                ) from None

    def ask(self, request: Request, expected: type[Expected], seconds: float) -> Expected:
        """Return the reply, or raise `Rejection`."""
        self.wait_until_attached()
        with self._deadline(seconds) as deadline:
            self.sandbox.send(request, deadline)
            reply = self.sandbox.receive(REPLIES, deadline)

            while isinstance(reply, Needed) and self._on_compile:
                if (asked := time.monotonic()) > deadline:
                    raise TimeoutError

                compiled = self._on_compile(reply, deadline)
                if compiled.archive is None:
                    deadline += self._refund(time.monotonic() - asked)
                self.sandbox.send(compiled, deadline)
                reply = self.sandbox.receive(REPLIES, deadline)

        if isinstance(reply, Failed) and reply.reason == "unsupported" and self._on_gpu:
            raise tampering("a report that only the interpreter makes")
        if isinstance(reply, Failed):
            raise _reported(reply)
        if not isinstance(reply, expected):
            raise tampering("a reply that does not answer the request")
        return reply

    def _refund(self, waited: float) -> float:
        """A runner that must compile a kernel itself after all does not pay for it twice."""
        seconds = min(waited, self._refundable_seconds)
        self._refundable_seconds -= seconds
        self._seconds_left += seconds
        return seconds

    @contextmanager
    def _deadline(self, seconds: float) -> Iterator[float]:
        started = time.monotonic()
        limit = (
            f"{seconds:.3g} s for one step"
            if seconds <= self._seconds_left
            else f"{self._total_seconds:.3g} s in all"
        )
        try:
            yield started + min(seconds, self._seconds_left)
        except TimeoutError:
            self.sandbox.stop()
            message = f"The submission ran past the limit of {limit}. Look for a loop that never ends."
            raise Rejection(Verdict.TIME_LIMIT, Failure(message=message)) from None
        except ProtocolError as error:
            raise tampering(str(error)) from None
        except SandboxEndedError as error:
            raise _ended(error.report) from None
        finally:
            self._seconds_left -= time.monotonic() - started


def tampering(evidence: str) -> Rejection:
    return violation("tampering", f"The submission interfered with the grader, which received {evidence}.")


def _reported(reply: Failed) -> Rejection:
    failure = Failure(message=reply.message, line=reply.line, traceback=reply.traceback, rule=reply.rule)
    rejection = Rejection(_VERDICTS[reply.reason], failure)
    if reply.reason in ("out_of_bounds", "wild_access"):
        diagnosis = Diagnosis(cause=Cause.OUT_OF_BOUNDS, explanation=reply.message)
        return rejection.amended(message="A kernel reaches outside a tensor.", diagnosis=diagnosis)
    return rejection


def _ended(report: Exit) -> Rejection:
    if report.breach is Breach.MEMORY:
        return Rejection(Verdict.MEMORY_LIMIT, Failure(message="The submission ran out of memory."))

    if report.breach is not None:
        message = _BREACHES[report.breach]
    elif report.code < 0:
        message = f"The process was killed by signal {-report.code} ({signal.strsignal(-report.code)})."
    else:
        message = f"The process exited with status {report.code} before solve returned."
    return Rejection(Verdict.RUNTIME_ERROR, Failure(message=message))
