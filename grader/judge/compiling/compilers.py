"""The sandboxes that compile one submission's kernels, several at a time.

Trust boundary: a recording holds PTX and no cubin. The cubin that a GPU replays comes from here, made from
that very PTX by a sandbox that has run no code of the learner's.
"""

import contextlib
import io
import threading
import time
import zipfile
import zlib
from concurrent.futures import Future
from functools import partial
from typing import Any, Self, TypeVar

from pydantic import TypeAdapter

from grader.errors import GraderError
from grader.judge.background import Background, awaited
from grader.judge.machine import HELPER_MEMORY_MB, Machine
from grader.judge.rejection import Rejection, tampering, violation
from grader.judge.submission import Submission
from grader.messages import MAX_CUBIN_BYTES, Assemble, Assembled, Compile, Compiled, Needed
from grader.problems.spec import Feature
from grader.recording.schema import Code, Recording
from grader.results import Failure, Verdict
from grader.sandbox.cgroup import usable_cores
from grader.sandbox.channel import ProtocolError
from grader.sandbox.client import Sandbox, SandboxEndedError

Value = TypeVar("Value")

MAX_COMPILERS = 16
MAX_KERNELS = 128
MAX_MODULES = 1024

# The end of the grading comes first, and ends the wait.
_SECONDS = 3600
_COMPILED = TypeAdapter(Compiled)
_ASSEMBLED = TypeAdapter(Assembled)
_NOTHING = Compiled(archive=None)


class Compilers:
    """One works for the runner, and the rest for the scouts. What they fail at is left to the runner."""

    def __init__(self, machine: Machine, submission: Submission) -> None:
        self._machine = machine
        self._submission = submission
        self._cubins: dict[bytes, Future[bytes | None]] = {}
        self._features: dict[bytes, frozenset[Feature]] = {}
        self._assembly_deadline: float | None = None
        share = -(-2 * usable_cores() // (machine.gradings + 1))
        self._ahead = Background[Any](min(share, MAX_COMPILERS - 1))
        self._kernels: dict[Compile, Future[Compiled]] = {}
        self._announced: dict[str, Compile] = {}
        self._goes_by_keys = "print" not in submission.source
        self.scouted: set[str] = set()
        """The cases, by name, whose kernels have been announced."""

        self.have_declined = False
        """The runner has been left to compile a kernel that it asked for."""

        self._lock = threading.Lock()
        self._sandboxes: dict[int, Sandbox] = {}
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.ExitStack() as endings:
            with self._lock:
                self._closed = True
                for sandbox in self._sandboxes.values():
                    sandbox.interrupt()
                    endings.push(sandbox)
            endings.push(self._ahead)

            # They have no device and ran no code of the learner's, so the verdict does not wait for this.
            self._machine.chores.begin(endings.pop_all().close)

    def wait_until_idle(self, deadline: float) -> None:
        """Raises TimeoutError."""
        with self._lock:
            begun = list(self._kernels.values())
        for kernel in begun:
            awaited(kernel, deadline)

    def go_by_keys(self) -> None:
        """Spare the runner the IR that a scout has made, even if that silences a `tl.static_print`."""
        self._goes_by_keys = True

    def begin(self, needed: Needed, deadline: float) -> Compiled:
        """The answer to a scout, which does not wait."""
        with self._lock:
            if (request := needed.kernel) is None or len(self._announced) >= MAX_KERNELS:
                return _NOTHING

            self._announced.setdefault(needed.key, request)
            if request not in self._kernels and len(self._kernels) < MAX_KERNELS:
                self._kernels[request] = self._ahead.submit(
                    lambda: self._obtained(request, time.monotonic() + _SECONDS)
                )
        return _NOTHING

    def deliver(self, needed: Needed, deadline: float) -> Compiled:
        """The answer to a runner, which never waits behind the scouts' guesses. Raises TimeoutError."""
        with self._lock:
            request = needed.kernel or (self._announced.get(needed.key) if self._goes_by_keys else None)
            if request is None:
                return _NOTHING

            future = self._kernels.get(request)
            if future is None and len(self._kernels) >= MAX_KERNELS:
                self.have_declined = True
                return _NOTHING

            is_ours = future is None or future.cancel()
            if is_ours:
                self._kernels[request] = Future()
            future = self._kernels[request]

        if is_ours:
            future.set_result(self._obtained(request, deadline))

        compiled = awaited(future, deadline)
        self.have_declined |= not compiled.archive
        return compiled

    def assemble_ahead(self, recording: Recording) -> None:
        """Begin on the PTX that the runner has made by itself."""
        for code in recording.code:
            if code.ptx not in self._cubins:
                if len(self._cubins) >= MAX_MODULES:
                    raise violation("max_launches", f"A submission may use at most {MAX_MODULES} kernels.")
                self._cubins[code.ptx] = self._ahead.submit(partial(self._assembled, code))

    def cubins(self, recording: Recording) -> tuple[bytes, ...]:
        """One for each of its modules. Raises `Rejection`."""
        self.assemble_ahead(recording)
        seconds = self._machine.seconds(self._submission.problem.spec.limits.total_seconds)
        self._assembly_deadline = self._assembly_deadline or time.monotonic() + seconds
        try:
            cubins = [awaited(self._cubins[code.ptx], self._assembly_deadline) for code in recording.code]
        except TimeoutError:
            failure = Failure(message=f"Assembling the kernels ran past the limit of {seconds:.3g} s.")
            raise Rejection(Verdict.TIME_LIMIT, failure) from None

        if None in cubins:
            raise tampering("a recording with PTX that the assembler refuses")
        return tuple(filter(None, cubins))

    def features(self, code: Code) -> frozenset[Feature] | None:
        """None if the runner has made the PTX by itself, and that alone shows none."""
        if code.ptx in self._features:
            return self._features[code.ptx]
        return self._submission.toolchain.features({"ptx": code.ptx}) or None

    def _keep(self, archive: bytes) -> None:
        with (
            contextlib.suppress(zipfile.BadZipFile, zlib.error, KeyError),
            zipfile.ZipFile(io.BytesIO(archive)) as files,
        ):
            names = {name.rpartition(".")[2]: name for name in files.namelist()}
            made = {suffix: files.open(name).read(MAX_CUBIN_BYTES) for suffix, name in names.items()}
            ptx, cubin = made["ptx"], made["cubin"]
            self._features[ptx] = self._submission.toolchain.features(made)
            (done := Future[bytes | None]()).set_result(cubin)
            self._cubins.setdefault(ptx, done)

    def _assembled(self, code: Code) -> bytes | None:
        capability = self._machine.device.choice.properties.capability
        request = Assemble(language=self._submission.language, code=code, capability=capability)
        reply = self._ask(request, _ASSEMBLED, time.monotonic() + _SECONDS)
        return reply.cubin if reply else None

    def _obtained(self, request: Compile, deadline: float) -> Compiled:
        compiled = self._cached_or_compiled(request, deadline)
        if compiled.archive:
            self._keep(compiled.archive)
        return compiled

    def _cached_or_compiled(self, request: Compile, deadline: float) -> Compiled:
        if self._submission.author is None:
            return self._ask(request, _COMPILED, deadline) or _NOTHING

        cache = self._machine.compile_cache
        if archive := cache.get(self._submission.author, request):
            return Compiled(archive=archive)

        compiled = self._ask(request, _COMPILED, deadline) or _NOTHING
        if compiled.archive:
            cache.put(self._submission.author, request, compiled.archive)
        return compiled

    def _ask(self, request: Compile | Assemble, reply: TypeAdapter[Value], deadline: float) -> Value | None:
        """Each thread has a sandbox of its own, from its first kernel until one fails."""
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                return None
            if thread not in self._sandboxes:
                policy = self._machine.policy_for("compiler", self._submission.problem, HELPER_MEMORY_MB)
                self._sandboxes[thread] = self._machine.server.spawn(policy)
            sandbox = self._sandboxes[thread]

        try:
            sandbox.send(request, deadline)
            return sandbox.receive(reply, deadline)
        except (GraderError, ProtocolError, SandboxEndedError):
            sandbox.stop()
            with self._lock:
                del self._sandboxes[thread]
            return None
