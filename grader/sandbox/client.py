"""The judge's side of the fork server and of each sandbox.

Trust boundary: a job may say anything, say nothing, or stop reading. So every wait here has a deadline, and
every read a cap.
"""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import Self

from pydantic import BaseModel, TypeAdapter

from grader.cancellation import CHECK_SECONDS, raise_if_cancelled
from grader.errors import Cancelled, GraderError
from grader.sandbox.channel import Channel, Message, decode_frame, encode_frame
from grader.sandbox.paths import SEARCH_PATH
from grader.sandbox.policy import MAX_OUTPUT_BYTES, Breach, Confined, Exit, Policy

MAX_SHOWN_OUTPUT_BYTES = 16 << 10
NO_HMM = Path(__file__).with_name("no_hmm.so")

_PASSED_VARIABLES = (
    "CC",
    "CUDA_DEVICE_ORDER",
    "CUDA_VISIBLE_DEVICES",
    "LD_LIBRARY_PATH",
    "OPENBLAS_CORETYPE",
    "TMPDIR",
    "TRITON_LIBCUDA_PATH",
)
# A compiler saves a fifth of its time if its heap grows in huge pages, and small blocks are kept for reuse.
_MALLOC_TUNING = ("hugetlb=1", f"top_pad={8 << 20}", f"mmap_threshold={32 << 20}", "tcache_count=4096")
_START_SECONDS = 300
_STOP_SECONDS = 60
_CONFINED = TypeAdapter(Confined)
_EXIT = TypeAdapter(Exit)


class SandboxEndedError(Exception):
    """The job died, or was killed for breaking a limit."""

    def __init__(self, report: Exit) -> None:
        self.report = report


class Sandbox:
    """One confined process."""

    def __init__(self, channel: socket.socket, output: socket.socket, control: socket.socket) -> None:
        self._channel = channel
        self._output = output
        self._control = control
        self._received = bytearray()
        self._printed = bytearray()
        self._output_bytes = 0
        self._output_open = True
        self._confined = False
        self._exit: Exit | None = None
        self._closing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def send(self, message: BaseModel, deadline: float, descriptors: Sequence[int] = ()) -> None:
        unsent = memoryview(encode_frame(message))
        self._channel.settimeout(CHECK_SECONDS)
        while unsent:
            self._stop_if_cancelled()
            try:
                if descriptors:
                    sent = socket.send_fds(self._channel, [unsent], descriptors)
                else:
                    sent = self._channel.send(unsent)
                unsent, descriptors = unsent[sent:], ()
            except TimeoutError:
                pass
            except ConnectionError:
                self.wait_until_confined()
                raise SandboxEndedError(self.stop()) from None

            if unsent and time.monotonic() > deadline:
                raise TimeoutError

    def receive(self, schema: TypeAdapter[Message], deadline: float) -> Message:
        """Raise TimeoutError, `SandboxEndedError` or `ProtocolError` if no message comes."""
        self.wait_until_confined()
        return self._receive(schema, deadline)

    def wait_until_confined(self) -> None:
        if self._confined:
            return

        try:
            error = self._receive(_CONFINED, time.monotonic() + _START_SECONDS).error
        except (SandboxEndedError, TimeoutError):
            error = "its process did not answer"
        if error is not None:
            raise GraderError(f"The sandbox could not start: {error}")
        self._confined = True

    def unpark(self) -> bool:
        """Have the keeper watch the job from now on. Return whether the job is still there."""
        if wait([self._channel, self._control], 0):
            return False

        try:
            self._control.sendall(b"!")
        except ConnectionError:
            return False
        return True

    def take_printed(self) -> str:
        """What the job has printed since the last call, cut to size."""
        while self._output_open and wait([self._output], 0):
            self._read_output()

        printed, self._printed = self._printed, bytearray()
        text = printed[:MAX_SHOWN_OUTPUT_BYTES].decode(errors="replace").replace("\0", "\ufffd")
        return text + "\n[output cut]\n" if len(printed) > MAX_SHOWN_OUTPUT_BYTES else text

    def interrupt(self) -> None:
        """Have the job killed, and return at once. Unlike the other methods, this is for any thread."""
        with self._closing, contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)

    def stop(self) -> Exit:
        """Kill the job, and return when none of its processes is left."""
        if self._exit is None:
            try:
                self.interrupt()
                self._control.settimeout(_STOP_SECONDS)
                self._exit = Channel(self._control).receive(_EXIT)
            except (EOFError, OSError):
                if self._confined:
                    raise GraderError(
                        "The sandbox's keeper did not confirm that the job has ended."
                    ) from None
                self._exit = Exit(code=1)
            finally:
                self._drain_and_close()
        return self._exit

    def _receive(self, schema: TypeAdapter[Message], deadline: float) -> Message:
        while (message := decode_frame(self._received, schema)) is None:
            self._stop_if_cancelled()
            if self._output_bytes > MAX_OUTPUT_BYTES:
                raise SandboxEndedError(Exit(code=self.stop().code, breach=Breach.OUTPUT))

            # What arrived in time counts, even if the judge was busy until after the deadline.
            remaining = deadline - time.monotonic()
            sources = [self._channel, self._control, *([self._output] if self._output_open else [])]
            ready = wait(sources, min(remaining, CHECK_SECONDS))

            if self._channel in ready:
                self._read_channel()
            elif self._control in ready:
                raise SandboxEndedError(self.stop())
            elif remaining <= 0:
                raise TimeoutError
            elif ready:
                self._read_output()
        return message

    def _stop_if_cancelled(self) -> None:
        try:
            raise_if_cancelled()
        except Cancelled:
            self.stop()
            raise

    def _read_channel(self) -> None:
        try:
            data = self._channel.recv(1 << 20)
        except ConnectionError:
            data = b""

        if not data:
            # A dying process closes its files first. Give the keeper a moment to see why it died.
            wait([self._control], 2)
            raise SandboxEndedError(self.stop())
        self._received += data

    def _read_output(self) -> None:
        try:
            data = self._output.recv(1 << 16)
        except ConnectionError:
            data = b""

        self._output_bytes += len(data)
        self._output_open = bool(data) and self._output_bytes <= MAX_OUTPUT_BYTES
        self._printed += data[: MAX_SHOWN_OUTPUT_BYTES + 1 - len(self._printed)]

    def _drain_and_close(self) -> None:
        while self._output_open and wait([self._output], 0):
            self._read_output()

        self._output_open = False
        with self._closing:
            for connection in (self._channel, self._output, self._control):
                connection.close()


class ForkServer:
    """Starts `module` with a clean environment, and again if it has died."""

    def __init__(self, module: str, *arguments: str) -> None:
        self._command = [sys.executable, "-P", "-u", "-m", module, *arguments]
        self._lock = threading.Lock()
        self._closed = False
        self._start()

    def spawn(self, policy: Policy) -> Sandbox:
        if self._closed:
            raise GraderError("The grader has been closed.")

        ours, theirs = zip(*(socket.socketpair() for _ in range(3)), strict=True)
        try:
            with self._lock:
                if self._process.poll() is not None:
                    self._requests.connection.close()
                    self._start()
                self._requests.send(policy, [connection.fileno() for connection in theirs])
        except OSError as error:
            raise GraderError(f"The fork server does not answer: {error}") from error
        finally:
            for connection in theirs:
                connection.close()
        return Sandbox(*ours)

    def close(self) -> None:
        self._closed = True
        self._requests.connection.close()
        self._process.kill()
        self._process.wait()

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [*self._command, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                cwd=NO_HMM.parent,
                env=_clean_environment(),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._requests = Channel(ours)


def _clean_environment() -> dict[str, str]:
    search_path = [entry for entry in sys.path if Path(entry).is_absolute()]
    return {
        **{name: os.environ[name] for name in _PASSED_VARIABLES if name in os.environ},
        "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{setting}" for setting in _MALLOC_TUNING),
        "LANG": "C.UTF-8",
        # Relative, since this variable cannot hold a path with a space.
        "LD_PRELOAD": f"./{NO_HMM.name}",
        "PATH": SEARCH_PATH,
        "PYTHONPATH": os.pathsep.join([*search_path, str(Path(__file__).parents[2])]),
        "USER": "learner",
        # Should a library ask whether there is a GPU, asking must not start CUDA before the fork.
        "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
        # A context with one queue of work is quicker to make and to end, and a recording needs no more.
        "CUDA_DEVICE_MAX_CONNECTIONS": "1",
        # A process with threads cannot be forked safely.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
    }
