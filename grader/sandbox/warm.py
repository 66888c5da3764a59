"""Sandboxes that are started before they are needed, since a CUDA context takes a third of a second to make.

A warm one is confined like any job and serves one submission. Until it is taken, it has run only our code.
"""

import contextlib
import threading
import time
from collections.abc import Iterable

from grader.errors import GraderError
from grader.messages import REPLIES, DeviceChoice, Open
from grader.sandbox.channel import ProtocolError
from grader.sandbox.client import ForkServer, Sandbox, SandboxEndedError
from grader.sandbox.policy import Policy

_OPEN_SECONDS = 120


class WarmSandboxes:
    """On a GPU, whoever orders one holds a turn until it is open."""

    def __init__(self, server: ForkServer) -> None:
        self._server = server
        self._sandboxes: list[_Warm] = []
        self._lock = threading.Lock()

    def order(self, policies: Iterable[Policy], device: DeviceChoice, stock: int = 1) -> None:
        """Start one more of each that has fewer than `stock`, and do not wait for it."""
        with contextlib.ExitStack() as unwanted, self._lock:
            for policy in policies:
                in_role = [warm for warm in self._on(device) if warm.policy.role == policy.role]
                others = [warm for warm in in_role if warm.policy != policy]
                if len(in_role) - len(others) < stock:
                    self._sandboxes.append(_Warm(self._server, policy, device))
                    for warm in others[: max(0, len(in_role) + 1 - stock)]:
                        self._sandboxes.remove(warm)
                        unwanted.callback(warm.discard)

    def wait_until_open(self) -> None:
        with self._lock:
            sandboxes = self._sandboxes.copy()
        for warm in sandboxes:
            warm.wait()

    def take(self, policy: Policy, device: DeviceChoice) -> Sandbox:
        """One that has died meanwhile costs the submission only the wait for another."""
        with self._lock:
            warm = next((warm for warm in self._on(device) if warm.policy == policy), None)
            if warm:
                self._sandboxes.remove(warm)

        sandbox = warm.hand_over() if warm else None
        if sandbox is None:
            warm = _Warm(self._server, policy, device)
            if (sandbox := warm.hand_over()) is None:
                raise GraderError(warm.fault)
        return sandbox

    def close(self) -> None:
        with self._lock:
            sandboxes, self._sandboxes = self._sandboxes, []
        for warm in sandboxes:
            warm.discard()

    def _on(self, device: DeviceChoice) -> list["_Warm"]:
        """Each device has its own stock. To end a card's sandbox without a turn could disturb a clock."""
        return [warm for warm in self._sandboxes if warm.device == device]


class _Warm:
    def __init__(self, server: ForkServer, policy: Policy, device: DeviceChoice) -> None:
        self.policy = policy
        self.device = device
        self.fault = "The sandbox ended before it had started."
        self._sandbox = server.spawn(policy.model_copy(update={"parked": True}))
        self._is_open: bool | None = None
        self._waiting = threading.Lock()
        with contextlib.suppress(SandboxEndedError, GraderError):
            self._sandbox.send(Open(device=device), time.monotonic() + _OPEN_SECONDS)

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
