"""Verifies uploaded problems, beside the worker's grading so that no learner waits for it.

The checks run in a child process, since a reference.py that nobody has run yet may hang, exit or change
torch's settings. The child's standard input is a socket. It writes a line of JSON there for each finding,
then an empty line, and it ends when the socket closes. If the grader fails, it exits with 3.
"""

import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import structlog
from sqlalchemy.exc import SQLAlchemyError

from grader.problems import Problem, ProblemError
from store import heartbeats, verifications
from store.abilities import Abilities
from store.database import Database
from store.shelf import Shelf, UnpackError
from store.upload_tables import Report, UploadFinding
from store.verifications import Claim

_TICK_SECONDS = 1.0
_MAX_SECONDS = 1800
_STOP_SECONDS = 5
_PLATFORM_FAILURE = 3

log = structlog.get_logger()


class Verifier:
    """`command` starts the child, once a problem's folder is added to it."""

    def __init__(self, database: Database, shelf: Shelf, command: Sequence[str], time_scale: float) -> None:
        self._database = database
        self._shelf = shelf
        self._command = command
        self._max_seconds = _MAX_SECONDS * time_scale
        self._stopped = threading.Event()

    @contextmanager
    def running(self, abilities: Callable[[], Abilities]) -> Iterator[None]:
        """Leaving hands the current upload back."""

        def look_until_stopped() -> None:
            while not self._stopped.wait(_TICK_SECONDS):
                try:
                    self.verify_next(abilities)
                except SQLAlchemyError as error:
                    log.warning("could not reach the database", error=str(error))
                except Exception:
                    log.exception("could not verify an upload")

        thread = threading.Thread(target=look_until_stopped, name="verifier", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopped.set()
            thread.join(_STOP_SECONDS)

    def verify_next(self, abilities: Callable[[], Abilities]) -> None:
        """The oldest that no live worker could verify more fully."""
        with self._database.transaction() as session:
            waiting = verifications.waiting(session)
            workers = heartbeats.live(session) if waiting else ()

        problems = {upload_id: self._shelf.upload(upload_id) for upload_id in waiting}
        for upload_id, problem in problems.items():
            own = abilities()
            if any(_fitness(problem, worker) > _fitness(problem, own) for worker in workers):
                continue

            with self._database.transaction() as session:
                held = verifications.claim(session, upload_id)
            if held:
                self._verify(held, problem, own.device.name)
                return

    def _verify(self, held: Claim, problem: Problem | ProblemError, device: str) -> None:
        log.info("verifying", upload=held.upload_id, problem=held.slug)
        if isinstance(problem, ProblemError):
            findings, is_ours = tuple(map(_fault, problem.faults)), isinstance(problem, UnpackError)
            report: Report | None = Report(device=device, findings=findings, platform_failed=is_ours)
        else:
            report = self._follow_child(held, problem, device)

        with self._database.transaction() as session:
            if report is None:
                verifications.release(session, held)
            else:
                verifications.finish(session, held, report)

    def _follow_child(self, held: Claim, problem: Problem, device: str) -> Report | None:
        """None if the worker is stopping, or the upload is no longer its own."""
        deadline = time.monotonic() + self._max_seconds
        with _child([*self._command, str(problem.folder)]) as (process, lines, has_closed):
            while True:
                is_over = has_closed.wait(_TICK_SECONDS) or process.poll() is not None
                if is_over:
                    has_closed.wait(_STOP_SECONDS)

                received = lines.copy()
                findings = [UploadFinding.model_validate_json(line) for line in received if line]
                if b"" in received:
                    break
                # The first finding comes after the grader's self-test, and before any of the upload's code.
                if is_over and (not findings or _exit_code(process) == _PLATFORM_FAILURE):
                    findings.append(_fault("The worker's grader failed. The worker's log says why."))
                    return Report(device=device, findings=findings, platform_failed=True)
                if is_over:
                    findings.append(_fault("The verification crashed. The worker's log may say why."))
                    break
                if time.monotonic() > deadline:
                    findings.append(_fault(f"The verification was stopped after {self._max_seconds:,.0f} s."))
                    break
                if self._stopped.is_set() or not self._renew(held, Report(device=device, findings=findings)):
                    return None
        return Report(device=device, findings=findings)

    def _renew(self, held: Claim, report: Report) -> bool:
        with suppress(SQLAlchemyError), self._database.transaction() as session:
            return verifications.renew(session, held, report)
        return True


def _fitness(problem: Problem | ProblemError, worker: Abilities) -> tuple[int, ...]:
    if isinstance(problem, ProblemError):
        return ()

    languages = set(problem.languages) & set(worker.languages)
    return problem.unmet_need(worker.device) is None, len(languages), worker.device.kind == "gpu"


def _exit_code(process: subprocess.Popen[bytes]) -> int | None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_STOP_SECONDS)
    return process.returncode


def _fault(detail: str) -> UploadFinding:
    return UploadFinding(level="fault", place="", detail=detail)


@contextmanager
def _child(command: Sequence[str]) -> Iterator[tuple[subprocess.Popen[bytes], list[bytes], threading.Event]]:
    """The process, the whole lines that it has sent so far, and whether it can send no more."""
    lines: list[bytes] = []
    has_closed = threading.Event()
    ours, theirs = socket.socketpair()

    def listen() -> None:
        with suppress(OSError), ours.makefile("rb") as stream:
            for line in stream:
                if line.endswith(b"\n"):
                    lines.append(line.strip())
        has_closed.set()

    with ours:
        with theirs:
            process = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
            )

        threading.Thread(target=listen, name="findings", daemon=True).start()
        try:
            yield process, lines, has_closed
        finally:
            if b"" in lines:
                _exit_code(process)
            process.kill()
            process.wait()
