"""Send 10,000 submissions in batches, kill a worker and the web process on the way, and time a learner.

The web process, the workers and `kernelgrade submit` are the real ones, on PostgreSQL and Redis. Without
--real, the grader only waits. A trigger counts the verdicts that are written. Run it as
`python -m benchmarks.batches`.
"""

import argparse
import json
import multiprocessing
import os
import signal
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import httpx
import structlog
from sqlalchemy import text

from app.accounts import Accounts
from app.cli.terminal import ExitCode
from app.logs import configure_logging
from grader.languages import Language
from grader.problems import Catalog, Problem
from grader.results import Result, Verdict
from store.database import Database
from store.models import Role
from tests.e2e import add_one
from tests.e2e.cluster import Cluster, Process
from tests.e2e.server import wait_until
from tests.store.abilities import GPU
from workers.broker import Broker
from workers.worker import Worker

_FOR_A_CLIENT = 2000
"""`submit` keeps no more than this waiting, so it takes several to fill the queue."""

_COUNT_VERDICTS = """
    CREATE TABLE written (number bigint);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO written VALUES (NEW.number); RETURN NEW; END';
    CREATE TRIGGER note AFTER UPDATE OF verdict ON submissions FOR EACH ROW EXECUTE FUNCTION note()
"""
_ITEMS_GRADED = "SELECT count(*) FROM written JOIN batch_items ON submission_number = number"
_BUSY_WORKER = "SELECT worker FROM submissions WHERE status = 'running' ORDER BY started_at DESC LIMIT 1"
_MEDIAN_JOB = """
    SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY finished_at - started_at)
    FROM submissions WHERE user_id IS NULL
"""


class EchoingGrader:
    """Its summary is the source, which shows that a result has reached the right line."""

    device = GPU
    languages = tuple(Language)

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def grade(self, _problem: Problem, source: str, **_: object) -> Result:
        time.sleep(self._seconds)
        return Result(verdict=Verdict.ACCEPTED, summary=source, device=GPU)

    def self_test(self) -> None:
        pass


def be_a_worker(database_url: str, broker_url: str, seconds: float, threads: int) -> None:
    configure_logging()
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    catalog = Catalog()
    catalog.directories = (add_one.PROBLEM_DIR,)

    parts = Database(database_url), Broker(broker_url, Path()), catalog
    Worker(*parts, EchoingGrader(seconds), concurrency=threads).run(lambda: None)


def simulated(cluster: Cluster, options: argparse.Namespace) -> BaseProcess:
    arguments = (cluster.database_url, cluster.redis.url, options.grading_seconds, options.threads)
    process = multiprocessing.get_context("spawn").Process(target=be_a_worker, args=arguments, daemon=True)
    process.start()
    return process


def is_up(client: httpx.Client) -> bool:
    with suppress(httpx.HTTPError):
        return client.get("/api/v1/problems").is_success
    return False


def learners_wait(learner: httpx.Client) -> float:
    start = time.monotonic()
    sent = learner.post("/api/v1/submissions", json={"problem": add_one.SLUG, "source": add_one.CORRECT})
    assert learner.get(sent.headers["Location"], params={"wait": 60}).json()["verdict"] == "accepted"
    return time.monotonic() - start


def source_of(number: int) -> str:
    """Wrong if the number is odd."""
    return f"{add_one.WRONG if number % 2 else add_one.CORRECT}# {number}"


def is_right(line: dict[str, Any], is_real: bool) -> bool:
    number = int(line["tag"])
    if is_real:
        return line["result"]["verdict"] == (Verdict.WRONG_ANSWER if number % 2 else Verdict.ACCEPTED)
    return line["result"]["summary"] == source_of(number)


def start_submitting(cluster: Cluster, count: int) -> list[subprocess.Popen[bytes]]:
    accounts, installation = Accounts(cluster.database), cluster.installation
    token = accounts.new_api_token(accounts.create("trainer", None, Role.SERVICE))

    clients = []
    for start in range(0, count, _FOR_A_CLIENT):
        numbers = range(start, min(start + _FOR_A_CLIENT, count))
        entries = (json.dumps({"source": source_of(number), "tag": number}) for number in numbers)
        (file := installation.folder / f"{start}.jsonl").write_text("\n".join(entries))

        command = [
            *installation.command,
            "submit",
            add_one.SLUG,
            file,
            "--url",
            cluster.url,
            "--token",
            token,
        ]
        place = {"cwd": installation.folder, "env": installation.environment}
        clients.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, **place))
    return clients


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=10_000)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--real", action="store_true", help="grade for real")
    parser.add_argument("--threads", type=int, default=1, help="of a simulated worker")
    parser.add_argument("--grading-seconds", type=float, default=0.2, help="of a simulated job")
    return parser.parse_args()


def main() -> None:
    options = arguments()
    count, real_workers = options.submissions, options.workers if options.real else 0

    with Cluster(workers=real_workers, submissions_per_minute=1000) as cluster, ExitStack() as processes:

        def ask(query: str) -> Any:
            with cluster.database.transaction() as session:
                return session.scalar(text(query))

        def replace_a_worker() -> None:
            busy_worker = wait_until(lambda: ask(_BUSY_WORKER), "a worker was busy")
            os.kill(int(busy_worker.rpartition(":")[2]), signal.SIGKILL)
            start_a_worker()

        def start_a_worker() -> None:
            worker = Process(cluster.installation, "worker") if options.real else simulated(cluster, options)
            processes.callback(worker.kill)

        def restart_the_web_process() -> None:
            cluster.web.kill()
            cluster.web.start()
            wait_until(lambda: is_up(learner), "the web process was up")

        with cluster.database.transaction() as session:
            session.execute(text(_COUNT_VERDICTS))
        for _ in range(options.workers - real_workers):
            start_a_worker()
        wait_until(lambda: ask("SELECT count(*) FROM workers") == options.workers, "the workers were up")

        learner = cluster.new_client("learner")
        idle, busy, deepest = [learners_wait(learner) for _ in range(25)][5:], [], 0

        faults = [(count // 3, replace_a_worker), (2 * count // 3, restart_the_web_process)]
        start, clients = time.monotonic(), start_submitting(cluster, count)
        for client in clients:
            processes.callback(client.kill)

        while None in (codes := {client.poll() for client in clients}):
            assert codes <= {None, ExitCode.SUCCESS, ExitCode.NOT_ACCEPTED}, cluster.log[-3000:]
            time.sleep(2)
            waiting = ask("SELECT count(*) FROM submissions WHERE status = 'queued'")
            deepest = max(deepest, waiting)
            if faults and ask(_ITEMS_GRADED) > faults[0][0]:
                faults.pop(0)[1]()
            elif waiting:
                busy.append(learners_wait(learner))

        took, files = time.monotonic() - start, cluster.installation.folder.glob("*.results.jsonl")
        results = [json.loads(line) for file in files for line in file.read_text().splitlines()]
        right = {line["tag"] for line in results if is_right(line, options.real)}
        twice = ask("SELECT count(*) - count(DISTINCT number) FROM written")
        queued = ask("SELECT count(*) FROM batch_items")
        repeated = ask("SELECT count(*) FROM submissions WHERE attempts > 1")
        job = ask(_MEDIAN_JOB).total_seconds()

    print(f"{queued:,} queued, {len(results):,} results, {len(right):,} of them right, in {took:.0f} s.")
    print(f"Up to {deepest:,} waited at once. The median job held its worker for {job:.2f} s.")
    print(f"{2 - len(faults)} processes killed, {repeated} jobs taken again, {twice} verdicts written twice.")
    for name, waits in (("idle", idle), ("busy", busy)):
        median, most = statistics.median(waits), statistics.quantiles(waits, n=20, method="inclusive")[-1]
        figures = f"median {median:.2f} s, 95% within {most:.2f} s, longest {max(waits):.2f} s"
        print(f"A learner, {name}: {figures}, of {len(waits)}.")
    sys.exit(bool(twice or faults) or not queued == len(results) == len(right) == count)


if __name__ == "__main__":
    main()
