"""A sandbox as the judge talks to it: every way in which it can fail becomes a verdict."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

from grader.devices.arena import Arena
from grader.errors import GraderError
from grader.judge.rejection import Rejection, tampering
from grader.judge.sessions.reports import ended, reported, while_compiling
from grader.messages import REPLIES, Attach, Compiled, Compiling, Failed, Needed, Ready, Reply, Request
from grader.results import Failure, Verdict
from grader.sandbox.channel import ProtocolError
from grader.sandbox.client import Sandbox, SandboxEndedError

Expected = TypeVar("Expected", bound=Reply)
OnCompile = Callable[[Needed, float], Compiled]
"""Answers a request by a deadline, or raises TimeoutError."""

_ATTACH_SECONDS = 120


class SandboxSession:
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
        self._attached: Ready | None = None
        self._compiling: Compiling | None = None
        try:
            sandbox.send(attach, time.monotonic() + _ATTACH_SECONDS, [arena.descriptor])
        except SandboxEndedError:
            raise GraderError("The sandbox ended before it had started.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.sandbox.stop()

    def wait_until_attached(self) -> Ready:
        """No untrusted code has run yet, so the answer is true, and a failure is the platform's."""
        if self._attached is None:
            try:
                reply = self.sandbox.receive(REPLIES, time.monotonic() + _ATTACH_SECONDS)
            except (SandboxEndedError, TimeoutError):
                raise GraderError(
                    f"The sandbox could not use the device. {self.sandbox.take_printed()}"
                ) from None

            assert isinstance(reply, Ready)
            self._attached = reply
        return self._attached

    def ask(self, request: Request, expected: type[Expected], seconds: float) -> Expected:
        """Return the reply, or raise `Rejection`."""
        self.wait_until_attached()
        self._compiling = None
        try:
            return self._exchange(request, expected, seconds)
        except Rejection as rejection:
            raise while_compiling(rejection, self._compiling) from None

    def _exchange(self, request: Request, expected: type[Expected], seconds: float) -> Expected:
        with self._deadline(seconds) as deadline:
            self.sandbox.send(request, deadline)
            reply = self._receive(deadline)

            while isinstance(reply, Needed) and self._on_compile:
                if (asked := time.monotonic()) > deadline:
                    raise TimeoutError

                compiled = self._on_compile(reply, deadline)
                if compiled.archive is None:
                    deadline += self._refund(time.monotonic() - asked)
                self.sandbox.send(compiled, deadline)
                reply = self._receive(deadline)

        if isinstance(reply, Failed):
            raise reported(reply)
        if not isinstance(reply, expected):
            raise tampering("a reply that does not answer the request")
        return reply

    def renew_time(self) -> None:
        """Start the limit on the time in all afresh."""
        self._seconds_left = self._total_seconds

    def _receive(self, deadline: float) -> Reply:
        while isinstance(reply := self.sandbox.receive(REPLIES, deadline), Compiling):
            self._compiling = reply
            if time.monotonic() > deadline:
                raise TimeoutError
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
            message = f"The submission ran past the limit of {limit}."
            if not (self._compiling and self._compiling.what):
                message += " Look for a loop that never ends."
            raise Rejection(Verdict.TIME_LIMIT, Failure(message=message)) from None
        except ProtocolError as error:
            raise tampering(str(error)) from None
        except SandboxEndedError as error:
            raise ended(error.report) from None
        finally:
            self._seconds_left -= time.monotonic() - started
