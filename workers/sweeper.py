"""What every worker does for the queue as a whole, between its own jobs."""

import time
from datetime import timedelta

import structlog

from grader.problems import Catalog
from store import batches, queue, retimings, stranded
from store.database import Database
from workers.broker import Broker
from workers.model_timing import ModelWatch

log = structlog.get_logger()


class Sweeper:
    def __init__(self, database: Database, broker: Broker, device_name: str, grace: timedelta) -> None:
        self._database = database
        self._broker = broker
        self._device_name = device_name
        self._grace = grace
        self._models = ModelWatch(database, device_name)
        self._next_long_look = 0.0

    def sweep(self, catalog: Catalog) -> None:
        with self._database.transaction() as session:
            expired = queue.expire_leases(session)
        for submission_id in expired:
            log.warning("a lease ran out", submission=submission_id)
            self._broker.wake_a_worker()

        # This reads every worker's heartbeat, and is in no hurry.
        if time.monotonic() < self._next_long_look:
            return
        self._next_long_look = time.monotonic() + self._grace.total_seconds() / 6

        with self._database.transaction() as session:
            turned_away = stranded.sweep(session, self._grace)
        for submission_id in turned_away:
            log.warning("no worker could take a submission", submission=submission_id)

        with self._database.transaction() as session:
            batches.expire(session)

        self._models.look(catalog)
        versions = {problem.slug: problem.version for problem in catalog.problems()}
        with self._database.transaction() as session:
            retimings.request(session, self._device_name, versions)
