"""A worker's life cycle.

One thread claims jobs while a grading thread is free, and Celery wakes it from another. The thread that
calls `run` keeps the leases and the heartbeat fresh and sweeps the queue, so none of that waits for a job.

Gradings share a card, so service accounts give way: they leave one thread free, and while anyone else's job
is in hand they keep only their oldest one, and start none.
"""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from queue import Empty, Queue

import structlog
from sqlalchemy.exc import SQLAlchemyError

from grader.cancellation import own_time
from grader.errors import GraderError
from grader.judge import Grader
from grader.judge.background import Background
from grader.problems import Catalog
from grader.results import Mode
from store import heartbeats, queue, stranded, usage
from store.abilities import Abilities
from store.database import Database
from store.queue import Job
from store.shelf import Shelf
from workers import jobs
from workers.broker import Broker
from workers.sweeper import Sweeper
from workers.verifier import Verifier

_TICK_SECONDS = 2.0
_SELF_TEST_SECONDS = 600
_HUNG_SECONDS = 1800

# When the database is back, every worker gets this many ticks to renew its lease before any is ended.
_TICKS_OF_MERCY = 2

log = structlog.get_logger()


@dataclass(frozen=True, eq=False)
class _Held:
    job: Job
    catalog: Catalog
    """It has the job's problem, whatever is uploaded meanwhile."""

    cancel: threading.Event = field(default_factory=threading.Event)
    since: float = field(default_factory=time.monotonic)


class Worker:
    """`grace` is how long a submission may stay queued while no live worker can take it.

    With a `verify_command` it also verifies uploads, as `workers.verifier` describes.
    """

    def __init__(
        self,
        database: Database,
        broker: Broker,
        catalog: Catalog,
        grader: Grader,
        grace: timedelta = stranded.GRACE,
        time_scale: float = 1.0,
        verify_command: Sequence[str] = (),
        concurrency: int = 1,
    ) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self._database = database
        self._broker = broker
        self._shelf = Shelf(database, catalog)
        self._catalog = catalog
        self._grader = grader
        self._time_scale = time_scale

        self._wake_calls: Queue[None] = Queue()
        self._sweeper = Sweeper(database, broker, grader.device.name, grace)
        self._verifier = (
            Verifier(database, self._shelf, verify_command, time_scale) if verify_command else None
        )
        self._held: set[_Held] = set()
        self._graders = Background[None](concurrency)
        self._most_for_services = max(1, concurrency - 1)
        self._free_graders = threading.Semaphore(concurrency)
        self._runs_in_a_row = 0
        self._last_stirred = time.monotonic()
        self._tested_at = time.monotonic()
        self._mercy = _TICKS_OF_MERCY
        self._fault: str | None = None
        self._draining = False
        self._claiming = threading.Lock()
        self._drained = threading.Event()

    def run(self, on_ready: Callable[[], None]) -> None:
        """Grade until drained. An exception, such as Ctrl-C, hands the current jobs back to the queue.

        Raises `GraderError` if the device fails its self-test. Only a new process gets a new CUDA context.
        """
        celery = threading.Thread(
            target=self._broker.consume, args=(self.name, self._on_message), name="celery", daemon=True
        )
        celery.start()
        threading.Thread(target=self._grade_when_woken, name="claiming", daemon=True).start()

        try:
            self._tick()
            on_ready()
            with self._verifier.running(self._abilities) if self._verifier else nullcontext():
                while not self._has_drained():
                    if not celery.is_alive():
                        raise GraderError("The Celery worker has stopped. The log above says why.")
                    self._tick()
                    self._give_up_if_hung()
        finally:
            self._leave()

        if self._fault:
            raise GraderError(self._fault)

    def drain(self) -> None:
        """Let `run` return once the current jobs are done. Takes no lock, so a signal handler may call it."""
        self._draining = True

    def _has_drained(self) -> bool:
        if self._drained.wait(_TICK_SECONDS):
            return True
        with self._claiming:
            return self._draining and not self._held

    def _read_uploads(self) -> Catalog:
        self._catalog = catalog = self._shelf.catalog(with_earlier=True)
        return catalog

    def _abilities(self, catalog: Catalog | None = None) -> Abilities:
        """As the problem folders are now, so that a claim never lags behind an edit."""
        catalog = catalog or self._catalog
        device, problems = self._grader.device, catalog.problems()
        earlier = [problem for problem in catalog.earlier if not problem.unmet_need(device)]
        return Abilities(
            device=device,
            languages=self._grader.languages,
            problem_versions={problem.slug: problem.version for problem in problems},
            unmet_needs={problem.slug: need for problem in problems if (need := problem.unmet_need(device))},
            earlier_versions=tuple((problem.slug, problem.version) for problem in earlier),
        )

    def _on_message(self) -> None:
        """Holds Celery while all threads are busy, which leaves further messages to idle workers."""
        self._wake_calls.put(None)
        self._wake_calls.join()

    def _grade_when_woken(self) -> None:
        """It also looks unbidden, since a message may be lost, or go to a worker that cannot take the job."""
        self._grade_waiting()
        while not self._drained.is_set():
            try:
                self._wake_calls.get(timeout=_TICK_SECONDS)
            except Empty:
                self._grade_waiting()
            else:
                self._grade_waiting()
                self._wake_calls.task_done()

    def _grade_waiting(self) -> None:
        while self._free_graders.acquire():
            held = None
            with self._outlasting_errors():
                self._test_if_due()
                held = self._claim()

            if held is None:
                self._free_graders.release()
                return
            self._graders.submit(partial(self._grade, held))

    def _grade(self, held: _Held) -> None:
        started = own_time()
        with self._outlasting_errors():
            jobs.grade(held.job, self._grader, held.catalog, self._database, held.cancel)
            # It is the worker that counts, since a cancelled job holds it for a while longer.
            if (payer := held.job.user_id or held.job.service_id) is not None:
                with self._database.transaction() as session:
                    usage.charge(session, payer, timedelta(seconds=own_time() - started))

        with self._claiming:
            self._held.discard(held)
        self._free_graders.release()

        # A service's job may have been waiting for this one to end, beside a free thread.
        if self._wake_calls.empty():
            self._wake_calls.put(None)

    @contextmanager
    def _outlasting_errors(self) -> Iterator[None]:
        try:
            yield
        except GraderError as error:
            log.error("failed the self-test, and takes no more work", error=str(error))
            self._fault = str(error)
            self._drained.set()
        except SQLAlchemyError as error:
            log.warning("could not reach the database", error=str(error))
        except Exception:
            log.exception("could not finish a job")

    def _test_if_due(self) -> None:
        if time.monotonic() - self._tested_at > _SELF_TEST_SECONDS:
            self._grader.self_test()
            self._tested_at = time.monotonic()

    def _claim(self) -> _Held | None:
        self._last_stirred = time.monotonic()
        with self._claiming:
            if self._draining and not self._held:
                self._drained.set()
            if self._draining or self._fault:
                return None

            services = [held for held in self._held if held.job.service_id is not None]
            catalog = self._read_uploads()
            abilities = self._abilities(catalog)
            with self._database.transaction() as session:
                job = queue.claim(
                    session,
                    self.name,
                    abilities,
                    runs_in_a_row=self._runs_in_a_row,
                    for_services=len(self._held) == len(services) < self._most_for_services,
                )
                if job is None:
                    return None
                if job.service_id is None:
                    for younger in sorted(services, key=lambda held: held.since)[1:]:
                        queue.release(session, younger.job)
                        younger.cancel.set()

            self._runs_in_a_row = self._runs_in_a_row + 1 if job.mode is Mode.RUN else 0
            self._held.add(held := _Held(job, catalog))
            return held

    def _tick(self) -> None:
        try:
            self._renew_or_cancel()
            abilities = self._abilities(self._read_uploads())
            with self._database.transaction() as session:
                heartbeats.beat(session, self.name, abilities, is_draining=self._draining)

            if self._mercy:
                self._mercy -= 1
            else:
                self._sweeper.sweep(self._catalog)
        except SQLAlchemyError as error:
            log.warning("could not reach the database", error=str(error))
            self._mercy = _TICKS_OF_MERCY

    def _renew_or_cancel(self) -> None:
        with self._claiming:
            all_held = self._held.copy()

        for held in all_held:
            with self._database.transaction() as session:
                if not queue.renew(session, held.job):
                    held.cancel.set()

    def _give_up_if_hung(self) -> None:
        """The sandbox's limits do not reach the judge, which can hang in the driver or in a reference."""
        limits = (15 * problem.spec.limits.total_seconds for problem in self._catalog.problems())
        patience = max((_HUNG_SECONDS, *limits)) * self._time_scale
        oldest = min(self._held.copy(), key=lambda held: held.since, default=None)
        if time.monotonic() - (oldest.since if oldest else self._last_stirred) < patience:
            return

        self._fault = f"Grading hung for {patience:.0f} s."
        self._drained.set()
        if oldest:
            self._held.discard(oldest)
            log.error("gave up on a job that hung", submission=oldest.job.submission_id)
            with suppress(SQLAlchemyError), self._database.transaction() as session:
                queue.abandon(session, oldest.job)

    def _leave(self) -> None:
        """If the database is down, the lease and the heartbeat run out by themselves."""
        abilities = self._abilities()
        with suppress(SQLAlchemyError), self._claiming, self._database.transaction() as session:
            self._draining = True
            for held in self._held:
                queue.release(session, held.job)

            if self._fault:
                heartbeats.beat(session, self.name, abilities, fault=self._fault)
            else:
                heartbeats.leave(session, self.name)
