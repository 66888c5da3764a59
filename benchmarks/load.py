"""Measure one web process on PostgreSQL: as its history grows tenfold, and then under 1,000 event streams.

Run it as `python -m benchmarks.load`. It exits with 1 if a request fails.
"""

import argparse
import itertools
import re
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from app.accounts import Accounts
from benchmarks import population
from benchmarks.crowd import SLUG, Crowd
from tests.e2e.cluster import Cluster
from tests.e2e.server import wait_until

ROUTES = {
    "catalogue": "/",
    "problem": f"/problems/{SLUG}",
    "history": "/submissions",
    "history of a problem": f"/problems/{SLUG}/tabs/submissions",
    "leaderboard": f"/problems/{SLUG}/tabs/leaderboard",
    "API: problems": "/api/v1/problems",
    "API: history": "/api/v1/submissions",
    "API: leaderboard": f"/api/v1/problems/{SLUG}/leaderboard",
}

Times = dict[str, list[float]]


def probe(url: str, learners: list[dict[str, str]], rounds: int) -> Times:
    """Milliseconds for each route, one request at a time, each round as another learner."""
    times: Times = {name: [] for name in ROUTES}
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        for headers in itertools.islice(itertools.cycle(learners), rounds):
            for name, path in ROUTES.items():
                started = time.perf_counter()
                client.get(path, headers=headers).raise_for_status()
                times[name].append(1000 * (time.perf_counter() - started))
    return times


def sign_in_at_once(cluster: Cluster, count: int) -> float:
    """Returns the seconds until a class behind one address has signed in."""
    password = "a long password"
    names = [Accounts(cluster.database).create(f"classmate-{n}", password).name for n in range(count)]

    def sign_in(name: str) -> None:
        with httpx.Client(base_url=cluster.url, timeout=120, trust_env=False, verify=False) as client:
            token = re.search(r'name="csrf-token" content="(\w+)"', client.get("/sign-in").text)[1]
            response = client.post("/sign-in", data={"csrf_token": token, "name": name, "password": password})
            if response.status_code != httpx.codes.SEE_OTHER:
                raise RuntimeError(f"Signing in answered {response.status_code}.")

    started = time.monotonic()
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(sign_in, names))
    return time.monotonic() - started


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def compare(title: str, before: Times, after: Times, summary: Callable[[list[float]], float]) -> None:
    print(f"\n{title}")
    for name in ROUTES:
        first, second = summary(before[name]), summary(after[name])
        print(f"  {name:22} {first:6.1f} ms {second:6.1f} ms {second / first:5.2f} x")


def peak_megabytes(pid: int) -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=1000, help="each holds one stream open")
    parser.add_argument("--stored", type=int, default=1_000_000, help="finished submissions in the end")
    parser.add_argument("--pace", type=float, default=2, help="verdicts a second, under the streams")
    parser.add_argument("--rounds", type=int, default=300, help="requests to each route, each time")
    options = parser.parse_args()
    tenth = options.stored // 10

    with Cluster(workers=0) as cluster:
        learners = population.add_learners(cluster.database, options.learners)
        population.add_submissions(cluster.database, tenth)
        probe(cluster.url, learners, 10)
        small = probe(cluster.url, learners, options.rounds)

        population.add_submissions(cluster.database, options.stored - tenth)
        idle = probe(cluster.url, learners, options.rounds)
        compare(
            f"Median with {tenth:,} and with {options.stored:,} submissions", small, idle, statistics.median
        )

        crowd = Crowd(cluster.url, cluster.database_url, learners, options.pace)
        with crowd.running():
            wait_until(lambda: crowd.open_streams.value == options.learners, "all streams were open")
            started, events = time.monotonic(), crowd.events.value
            loaded = probe(cluster.url, learners, options.rounds)
            seconds, events = time.monotonic() - started, crowd.events.value - events
            compare(f"p95 when idle, and under {options.learners:,} streams", idle, loaded, p95)

            print(f"\nIn those {seconds:.0f} s: {crowd.verdicts.value} verdicts and {events:,} events.")
            print(f"A class of 200 signed in at once within {sign_in_at_once(cluster, 200):.1f} s.")
            print(f"{crowd.open_streams.value:,} streams are open, and {crowd.errors.value} have failed.")

        print(f"The web process's memory peaked at {peak_megabytes(cluster.web.process.pid):.0f} MB.")
    return 1 if crowd.errors.value else 0


if __name__ == "__main__":
    sys.exit(main())
