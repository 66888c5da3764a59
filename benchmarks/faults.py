"""Submit to a cluster while its parts are killed, then check that each got one verdict, the right one.

Run it as `python -m benchmarks.faults`. It exits with 1 if anything was lost, doubled or wrong.
"""

import argparse
import itertools
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx
from sqlalchemy import Row, text

from tests.e2e import add_one
from tests.e2e.cluster import Cluster, Process
from tests.e2e.server import wait_until

SOURCES = {
    "accepted": add_one.CORRECT,
    "wrong_answer": add_one.WRONG,
    "runtime_error": add_one.solve_first_does("raise ValueError"),
    "compile_error": "def solve(:",
}
USERS = 10
OUTAGE_SECONDS = 3

# The database itself notes each verdict that is written, so that a second one cannot hide the first.
_AUDIT = """
CREATE TABLE verdicts_written (id text, at timestamptz DEFAULT clock_timestamp());
CREATE FUNCTION note_verdict() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO verdicts_written (id) VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER note_verdict AFTER UPDATE OF verdict, result ON submissions
    FOR EACH ROW EXECUTE FUNCTION note_verdict();
"""


@dataclass
class Report:
    faults: Counter[str] = field(default_factory=Counter)
    acknowledged: int = 0
    takeover_seconds: list[float] = field(default_factory=list)
    """From the death of a worker to the verdict on the submission that it held."""

    errors: list[str] = field(default_factory=list)


class FaultRun:
    def __init__(self, cluster: Cluster, count: int) -> None:
        self._cluster = cluster
        self._count = count
        self._expected: dict[str, str] = {}
        self._orphaned_at: dict[str, float] = {}
        self._victims = itertools.cycle(cluster.workers)
        self._report = Report()

    def run(self, faults: list[Callable[[], None]]) -> Report:
        """The faults are spread evenly over the submissions."""
        with self._cluster.database.engine.begin() as connection:
            connection.exec_driver_sql(_AUDIT)

        clients = [self._cluster.new_client(f"learner-{number}") for number in range(USERS)]
        with ThreadPoolExecutor(USERS) as pool:
            seen = pool.map(self._be_a_learner, clients, range(USERS))
            for number, fault in enumerate(faults):
                self._wait_for_verdicts(number * self._count // (len(faults) + 1))
                fault()
                self._report.faults[fault.__name__] += 1
            self._report.errors += itertools.chain(*seen)

        self._report.errors += self._audit()
        self._report.acknowledged = len(self._expected)
        return self._report

    def kill_a_worker(self) -> None:
        worker = self._busy_worker()
        worker.kill()
        self._orphaned_at |= dict.fromkeys(self._held_by(worker), time.time())
        worker.start()

    def freeze_a_worker_past_its_lease(self) -> None:
        worker = self._busy_worker()
        with worker.frozen():
            wait_until(lambda: not self._held_by(worker), "the frozen worker had lost its lease")

    def kill_the_web_process(self) -> None:
        self._cluster.web.kill()
        self._cluster.web.start()
        self._cluster.wait_until_up()

    def flush_redis(self) -> None:
        self._cluster.redis.flush()

    def restart_redis(self) -> None:
        self._cluster.redis.stop()
        time.sleep(OUTAGE_SECONDS)
        self._cluster.redis.start()

    def crash_postgresql(self) -> None:
        self._cluster.postgres.stop()
        time.sleep(OUTAGE_SECONDS)
        self._cluster.postgres.start()

    def _be_a_learner(self, client: httpx.Client, user: int) -> list[str]:
        """Keeps two submissions under way, and returns what was wrong with their verdicts."""
        errors = []
        under_way: list[str] = []
        for number in [*range(user, self._count, USERS), None, None]:
            if number is not None:
                verdict = list(SOURCES)[number // USERS % len(SOURCES)]
                body = {"problem": add_one.SLUG, "source": f"{SOURCES[verdict]}\n# {number}\n"}
                key = {"Idempotency-Key": str(number)}
                under_way.append(_insist(client, "POST", "/api/v1/submissions", json=body, headers=key)["id"])
                self._expected[under_way[-1]] = verdict

            if len(under_way) == 2 or (under_way and number is None):
                oldest = under_way.pop(0)
                if (verdict := _verdict_of(client, oldest)) != self._expected[oldest]:
                    errors.append(f"{oldest} got {verdict}, not {self._expected[oldest]}")
        return errors

    def _audit(self) -> Iterator[str]:
        stored = {row.id: row.verdict for row in self._rows("SELECT id, verdict FROM submissions")}
        if stored != self._expected or len(stored) != self._count:
            yield f"{len(stored)} are stored, and these differ: {stored.items() ^ self._expected.items()}"

        written = self._rows("SELECT id, at FROM verdicts_written")
        times = Counter(row.id for row in written)
        yield from (f"{id_} got {times[id_]} verdicts" for id_ in self._expected if times[id_] != 1)

        self._report.takeover_seconds = [
            row.at.timestamp() - self._orphaned_at[row.id] for row in written if row.id in self._orphaned_at
        ]

    def _wait_for_verdicts(self, count: int) -> None:
        wait_until(lambda: len(self._rows("SELECT id FROM verdicts_written")) >= count, f"{count} verdicts")

    def _busy_worker(self) -> Process:
        """Or any, once the work has run out."""
        worker = next(self._victims)

        def is_ready() -> bool:
            return (
                bool(self._held_by(worker))
                or len(self._rows("SELECT id FROM verdicts_written")) >= self._count
            )

        wait_until(is_ready, "the worker was busy")
        return worker

    def _held_by(self, worker: Process) -> list[str]:
        running = self._rows("SELECT id, worker FROM submissions WHERE status = 'running'")
        return [row.id for row in running if row.worker.endswith(f":{worker.process.pid}")]

    def _rows(self, query: str) -> list[Row[Any]]:
        with self._cluster.database.engine.connect() as connection:
            return list(connection.execute(text(query)))


def _insist(client: httpx.Client, method: str, path: str, **options: Any) -> dict[str, Any]:
    """Try again for as long as the server is unreachable or says that it is unavailable."""

    def attempt() -> httpx.Response | None:
        with suppress(httpx.TransportError):
            response = client.request(method, path, **options)
            if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                return response
        time.sleep(0.5)
        return None

    return wait_until(attempt, f"{path} answered").raise_for_status().json()


def _verdict_of(client: httpx.Client, submission_id: str) -> str:
    path = f"/api/v1/submissions/{submission_id}?wait=30"
    return wait_until(lambda: _insist(client, "GET", path)["verdict"], f"{submission_id} had a verdict")


def run(submissions: int, workers: int, rounds: int) -> Report:
    with Cluster(workers, durable=True, submissions_per_minute=1000) as cluster:
        fault_run = FaultRun(cluster, submissions)
        faults = [
            fault_run.kill_a_worker,
            fault_run.flush_redis,
            fault_run.kill_the_web_process,
            fault_run.restart_redis,
            fault_run.crash_postgresql,
            fault_run.freeze_a_worker_past_its_lease,
        ]
        return fault_run.run(faults * rounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=500)
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=3, help="how often each fault happens")
    options = parser.parse_args()

    started = time.monotonic()
    report = run(options.submissions, options.workers, options.rounds)

    for name, count in report.faults.items():
        print(f"{count} x {name.replace('_', ' ')}")
    takeovers = ", ".join(f"{seconds:.1f} s" for seconds in report.takeover_seconds)
    print(f"From a worker's death to the verdict on its submission: {takeovers or 'none was held'}")
    print(*report.errors, sep="\n")
    print(
        f"{report.acknowledged} acknowledged, {len(report.errors)} errors, {time.monotonic() - started:.0f} s"
    )
    return 1 if report.errors else 0


if __name__ == "__main__":
    sys.exit(main())
