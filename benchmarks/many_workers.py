"""Measure what many workers cost PostgreSQL and Redis, with a queue that is never empty.

The workers are real ones, ten to a process. Their grader only waits, as long as a GPU would work.
Run it as `python -m benchmarks.many_workers`.
"""

import argparse
import multiprocessing
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import psutil
import structlog
from sqlalchemy import text

from app.logs import configure_logging
from benchmarks import population
from benchmarks.crowd import CASES, SLUG
from benchmarks.load import probe
from grader.languages import Language
from grader.problems import Catalog
from grader.results import CaseResult, Mode, Result
from store import submissions, users
from store.database import Database
from tests.e2e import add_one
from tests.e2e.cluster import Cluster
from tests.e2e.server import wait_until
from tests.store.abilities import GPU
from tests.store.results import CASE, timed
from workers.broker import Broker
from workers.worker import Worker

LEARNERS = 1000
WORKERS_A_HOST = 10

_processes = multiprocessing.get_context("spawn")


class WaitingGrader:
    device = GPU
    languages = tuple(Language)

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def grade(self, *_: object, on_case: Callable[[CaseResult], None], **__: object) -> Result:
        for number in range(CASES):
            time.sleep(self._seconds / CASES)
            on_case(CASE.model_copy(update={"name": str(number)}))
        return timed()


def be_a_host(database_url: str, broker_url: str, grading_seconds: float) -> None:
    configure_logging()
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    for number in range(WORKERS_A_HOST):
        broker = Broker(broker_url, Path())
        worker = Worker(Database(database_url), broker, Catalog(), WaitingGrader(grading_seconds))
        worker.name += f"-{number}"
        threading.Thread(target=worker.run, args=(lambda: None,)).start()
        time.sleep(grading_seconds / WORKERS_A_HOST)
    threading.Event().wait()


def fill_queue(database: Database, count: int) -> None:
    fields = {"problem": SLUG, "problem_version": Catalog().get(SLUG).version, "source": add_one.CORRECT}
    for number in range(count):
        with database.transaction() as session:
            author = users.get(session, 1 + number % LEARNERS)
            submissions.add(session, author, language=Language.TRITON, mode=Mode.SUBMIT, **fields)


def cpu_seconds(pid: int) -> float:
    process = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=50, choices=range(10, 130, 10))
    parser.add_argument("--grading-seconds", type=float, default=7)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()

    with (
        Cluster(workers=0, durable=True) as cluster,
        closing(cluster.database.engine.connect()) as connection,
    ):
        learners = population.add_learners(cluster.database, LEARNERS)
        fill_queue(cluster.database, int(options.workers * (options.seconds + 120) / options.grading_seconds))
        connection = connection.execution_options(isolation_level="AUTOCOMMIT")

        hosts = [
            _processes.Process(
                target=be_a_host,
                args=(cluster.database_url, cluster.redis.url, options.grading_seconds),
                daemon=True,
            )
            for _ in range(options.workers // WORKERS_A_HOST)
        ]
        for host in hosts:
            host.start()
        wait_until(
            lambda: connection.scalar(text("SELECT count(*) FROM workers")) == options.workers, "all were up"
        )
        time.sleep(options.grading_seconds)

        def reading() -> list[float]:
            verdicts = connection.scalar(text("SELECT count(verdict) FROM submissions"))
            return [verdicts, cpu_seconds(cluster.postgres.pid), cpu_seconds(cluster.redis.pid)]

        before = reading()
        time.sleep(options.seconds)
        rate, postgres, redis = (
            (end - start) / options.seconds for start, end in zip(before, reading(), strict=True)
        )
        connections = connection.scalar(text("SELECT count(usename) FROM pg_stat_activity"))
        repeated = connection.scalar(text("SELECT count(*) FROM submissions WHERE attempts > 1"))
        page = statistics.median(probe(cluster.url, learners, 20)["catalogue"])

        for host in hosts:
            host.kill()

    possible = options.workers / options.grading_seconds
    print(f"{options.workers} workers: {60 * rate:.0f} verdicts a minute, of {60 * possible:.0f} possible.")
    print(f"PostgreSQL: {postgres:.2f} cores and {connections} connections. Redis: {redis:.3f} cores.")
    print(f"{repeated} leases were lost. The catalogue took {page:.0f} ms.")


if __name__ == "__main__":
    main()
