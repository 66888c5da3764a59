"""A worker's life cycle.

One thread grades, and Celery wakes it from another. The thread that calls `run` keeps the lease and the
heartbeat fresh and sweeps the queue, so none of that waits for a submission.
"""

import os
import socket
import threading
from collections.abc import Callable
from datetime import timedelta
from queue import Queue

import structlog
from sqlalchemy.exc import SQLAlchemyError

from grader.errors import GraderError
from grader.judge import Grader
from grader.problems import Catalog
from store import heartbeats, queue, stranded
from store.abilities import Abilities
from store.database import Database
from store.queue import Job
from workers import jobs
from workers.broker import Broker

_TICK_SECONDS = 2.0

log = structlog.get_logger()


class Worker:
    """`grace` is how long a submission may stay queued while no live worker can take it."""

    def __init__(
        self,
        database: Database,
        broker: Broker,
        catalog: Catalog,
        grader: Grader,
        grace: timedelta = stranded.GRACE,
    ) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self._database = database
        self._broker = broker
        self._catalog = catalog
        self._grader = grader
        self._grace = grace

        self._wake_calls: Queue[None] = Queue()
        self._job: Job | None = None
        self._draining = False
        self._claiming = threading.Lock()
        self._drained = threading.Event()

    def run(self, on_ready: Callable[[], None]) -> None:
        """Grade until drained. An exception, such as Ctrl-C, hands the current job back to the queue."""
        celery = threading.Thread(
            target=self._broker.consume, args=(self.name, self._on_message), name="celery", daemon=True
        )
        celery.start()
        threading.Thread(target=self._grade_when_woken, name="grading", daemon=True).start()

        try:
            self._tick()
            on_ready()
            while not self._has_drained():
                if not celery.is_alive():
                    raise GraderError("The Celery worker has stopped. The log above says why.")
                self._tick()
        finally:
            self._leave()

    def drain(self) -> None:
        """Let `run` return once the current job is done. Takes no lock, so a signal handler may call it."""
        self._draining = True

    def _has_drained(self) -> bool:
        if self._drained.wait(_TICK_SECONDS):
            return True
        with self._claiming:
            return self._draining and self._job is None

    def _abilities(self) -> Abilities:
        """As the problem folders are now, so that a claim never lags behind an edit."""
        return Abilities(
            device=self._grader.device,
            languages=self._grader.languages,
            problem_versions={problem.slug: problem.version for problem in self._catalog.problems()},
        )

    def _on_message(self) -> None:
        """Holds Celery until the work is done, which leaves further messages to idle workers."""
        self._wake_calls.put(None)
        self._wake_calls.join()

    def _grade_when_woken(self) -> None:
        while True:
            self._wake_calls.get()
            try:
                self._grade_waiting()
            except Exception:
                log.exception("could not claim a job")
            finally:
                self._wake_calls.task_done()

    def _grade_waiting(self) -> None:
        while job := self._claim():
            try:
                jobs.grade(job, self._grader, self._catalog, self._database)
            except Exception:
                log.exception("could not finish a job", submission=job.submission_id)
            finally:
                self._job = None

    def _claim(self) -> Job | None:
        with self._claiming:
            if self._draining:
                self._drained.set()
                return None

            with self._database.transaction() as session:
                job = queue.claim(session, self.name, self._abilities())
            self._job = job
            return job

    def _tick(self) -> None:
        job = self._job
        abilities = self._abilities()
        try:
            with self._database.transaction() as session:
                if job:
                    queue.renew(session, job)
                heartbeats.beat(session, self.name, abilities)

            with self._database.transaction() as session:
                expired = queue.expire_leases(session)
                turned_away = stranded.sweep(session, self._grace)
                has_work = queue.has_work_for(session, abilities)
        except SQLAlchemyError as error:
            log.warning("could not reach the database", error=str(error))
            return

        for submission_id in expired:
            log.warning("a lease ran out", submission=submission_id)
        for submission_id in turned_away:
            log.warning("no worker could take a submission", submission=submission_id)

        # Its message was lost, or went to a worker that cannot take it, as another message might.
        # A busy worker looks again by itself.
        if has_work and job is None:
            self._wake_calls.put(None)

    def _leave(self) -> None:
        with self._claiming, self._database.transaction() as session:
            self._draining = True
            if job := self._job:
                queue.release(session, job)
            heartbeats.leave(session, self.name)
