"""The worker process of `kernelgrade serve`.

The two are joined by a socket pair. The worker reports its device on it when it is ready, and stops when the
other end closes. The kernel closes that end however `serve` dies, so the worker cannot be left behind.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil
import structlog

from grader.errors import GraderError
from grader.results import Device
from grader.sandbox.libc import adopt_orphans

_STOP_SECONDS = 15

log = structlog.get_logger()


def own_command(*arguments: str) -> list[str]:
    """Starts kernelgrade the way that this process was started: as a script, or with `python -m app`."""
    launcher = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
    return [sys.executable, *launcher, *arguments]


class Supervisor:
    """The end in `serve`."""

    def __init__(self, worker_options: list[str]) -> None:
        self._command = own_command("worker", *worker_options)
        self._child: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def start(self) -> Device:
        """Start a worker and wait until it is ready."""
        with self._lock:
            if self._closed:
                raise GraderError("The server is stopping.")

            ours, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    [*self._command, "--supervisor", str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    # Ctrl-C reaches only `serve`, which then stops things in order.
                    start_new_session=True,
                )
            self._child = (process, ours)

        with ours.makefile("rb") as reports:
            report = reports.readline()
        if not report:
            raise GraderError("The worker could not start. `kernelgrade doctor` checks this machine.")
        return Device.model_validate_json(report)

    def keep_running(self, on_failure: Callable[[], None]) -> None:
        """From now on replace a worker that dies. If the new one cannot start, call `on_failure`."""
        threading.Thread(target=self._restart_forever, args=(on_failure,), daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._child is None:
                return
            process, link = self._child

        # A sandbox's keeper ends its job only once the worker is gone, so it must be waited for here.
        adopt_orphans()
        with suppress(OSError):
            link.shutdown(socket.SHUT_RDWR)
        try:
            process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        psutil.wait_procs(psutil.Process().children(), _STOP_SECONDS)

    def _restart_forever(self, on_failure: Callable[[], None]) -> None:
        while self._child:
            process, link = self._child
            process.wait()
            link.close()
            if self._closed:
                return

            log.error("the worker has died; starting another", exit_code=process.returncode)
            try:
                self.start()
            except GraderError:
                if not self._closed:
                    on_failure()
                return


class Supervised:
    """The end in the worker. Once `serve` is gone, the worker is interrupted as if by Ctrl-C."""

    def __init__(self, descriptor: int) -> None:
        self._link = socket.socket(fileno=descriptor)
        self._link.set_inheritable(False)
        threading.Thread(target=self._follow, daemon=True).start()

    def report_ready(self, device: Device) -> None:
        with suppress(OSError):
            self._link.sendall(device.model_dump_json().encode() + b"\n")

    def _follow(self) -> None:
        with suppress(OSError):
            self._link.recv(1)

        # If stopping in order hangs, nobody else may be left to end this process.
        signal.alarm(_STOP_SECONDS)
        os.kill(os.getpid(), signal.SIGINT)
