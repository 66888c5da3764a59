"""The sandboxes that compile one submission's kernels, several at a time."""

import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from pydantic import TypeAdapter

from grader.errors import GraderError
from grader.judge.host import HELPER_MEMORY_MB, Host
from grader.problems import Problem
from grader.protocol import Compile, Compiled
from grader.sandbox.channel import ProtocolError
from grader.sandbox.client import Sandbox, SandboxEndedError

MAX_COMPILERS = 8
MAX_KERNELS = 128

# The runner's deadline comes first, and ends the wait.
_SECONDS = 3600
_COMPILED = TypeAdapter(Compiled)
_NOTHING = Compiled(archive=None)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


class Compilers:
    """A kernel that they do not deliver, for any reason, is left to the runner. So they change no verdict."""

    def __init__(self, host: Host, problem: Problem, author: str | None) -> None:
        self._host = host
        self._problem = problem
        self._author = author
        self._threads = ThreadPoolExecutor(min(usable_cores(), MAX_COMPILERS), "compiler")
        self._kernels: dict[Compile, Future[Compiled]] = {}
        self._lock = threading.Lock()
        self._sandboxes: dict[int, Sandbox] = {}
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for sandbox in self._sandboxes.values():
                sandbox.interrupt()

        self._threads.shutdown(cancel_futures=True)
        for sandbox in self._sandboxes.values():
            sandbox.stop()

    def begin(self, request: Compile, deadline: float) -> Compiled:
        """The answer to a scout, which does not wait."""
        self._future(request)
        return _NOTHING

    def deliver(self, request: Compile, deadline: float) -> Compiled:
        """The answer to a runner. Raises TimeoutError."""
        future = self._future(request)
        return future.result(deadline - time.monotonic()) if future else _NOTHING

    def _future(self, request: Compile) -> Future[Compiled] | None:
        with self._lock:
            if request not in self._kernels and len(self._kernels) < MAX_KERNELS:
                self._kernels[request] = self._threads.submit(self._cached_or_compiled, request)
            return self._kernels.get(request)

    def _cached_or_compiled(self, request: Compile) -> Compiled:
        if self._author is None:
            return self._compiled(request)

        cache = self._host.compile_cache
        if archive := cache.get(self._author, request):
            return Compiled(archive=archive)

        compiled = self._compiled(request)
        if compiled.archive:
            cache.put(self._author, request, compiled.archive)
        return compiled

    def _compiled(self, request: Compile) -> Compiled:
        """Each thread has a sandbox of its own, from its first kernel until one fails."""
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                return _NOTHING
            if thread not in self._sandboxes:
                self._sandboxes[thread] = self._host.sandbox("compiler", self._problem, HELPER_MEMORY_MB)
            sandbox = self._sandboxes[thread]

        try:
            sandbox.send(request, time.monotonic() + _SECONDS)
            return sandbox.receive(_COMPILED, time.monotonic() + _SECONDS)
        except (GraderError, ProtocolError, SandboxEndedError, TimeoutError):
            sandbox.stop()
            with self._lock:
                del self._sandboxes[thread]
            return _NOTHING
