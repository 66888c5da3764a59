"""Sandboxes that are started before they are needed, since a CUDA context takes a third of a second to make.

A spare is confined like any job and serves one submission. Until it is taken, it has run only our code.
"""

import contextlib
import threading
import time
from collections.abc import Iterable

from grader.errors import GraderError
from grader.protocol import REPLIES, Open
from grader.sandbox.channel import ProtocolError
from grader.sandbox.client import ForkServer, Sandbox, SandboxEndedError
from grader.sandbox.policy import Policy, Role

_OPEN_SECONDS = 120


class Spares:
    """At most one for each role. On a GPU, whoever orders one holds a turn until it is open."""

    def __init__(self, server: ForkServer) -> None:
        self._server = server
        self._spares: dict[Role, _Spare] = {}
        self._lock = threading.Lock()

    def order(self, policies: Iterable[Policy]) -> None:
        """Start those that are missing, and do not wait for them."""
        with contextlib.ExitStack() as unwanted, self._lock:
            for policy in policies:
                spare = self._spares.get(policy.role)
                if spare is None or spare.policy != policy:
                    self._spares[policy.role] = _Spare(self._server, policy)
                    if spare is not None:
                        unwanted.callback(spare.discard)

    def wait_until_open(self) -> None:
        with self._lock:
            spares = list(self._spares.values())
        for spare in spares:
            spare.wait()

    def take(self, policy: Policy) -> Sandbox:
        """A spare that has died meanwhile costs the submission only the wait for another."""
        with self._lock:
            spare = self._spares.get(policy.role)
            spare = self._spares.pop(policy.role) if spare and spare.policy == policy else None

        sandbox = spare.hand_over() if spare else None
        if sandbox is None:
            spare = _Spare(self._server, policy)
            if (sandbox := spare.hand_over()) is None:
                raise GraderError(spare.fault)
        return sandbox

    def close(self) -> None:
        with self._lock:
            spares, self._spares = self._spares, {}
        for spare in spares.values():
            spare.discard()


class _Spare:
    def __init__(self, server: ForkServer, policy: Policy) -> None:
        self.policy = policy
        self.fault = "The sandbox ended before it had started."
        self._sandbox = server.spawn(policy.model_copy(update={"parked": True}))
        self._is_open: bool | None = None
        self._waiting = threading.Lock()
        with contextlib.suppress(SandboxEndedError, GraderError):
            self._sandbox.send(Open(gpu=policy.gpu), time.monotonic() + _OPEN_SECONDS)

    def wait(self) -> None:
        """For any thread. Once it has returned in one, no other will touch the sandbox."""
        with self._waiting:
            if self._is_open is None:
                self._is_open = False
                try:
                    self._sandbox.receive(REPLIES, time.monotonic() + _OPEN_SECONDS)
                    self._is_open = True
                except (SandboxEndedError, TimeoutError):
                    self.fault = f"The sandbox could not use the device. {self._sandbox.take_printed()}"
                except (GraderError, ProtocolError, ValueError) as error:
                    self.fault = str(error)

    def hand_over(self) -> Sandbox | None:
        self.wait()
        if self._is_open and self._sandbox.unpark():
            return self._sandbox

        self._sandbox.stop()
        return None

    def discard(self) -> None:
        self._sandbox.interrupt()
        self.wait()
        self._sandbox.stop()
