"""Keep one worker's queue full of new sources from many users, and watch its pace and its memory.

Run it as `python -m benchmarks.endurance`. It exits with 1 if a submission is not accepted.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psutil

from benchmarks.latency import NO_LIMITS, PAUSE_SECONDS, new_sources, spread
from tests.e2e.server import Server

USERS = 10
BATCH = 50


def own_bytes(process: psutil.Process) -> int:
    memory = process.memory_info()
    return memory.rss - memory.shared


def megabytes(server: Server) -> list[float]:
    """The worker's and the fork server's own memory, and all that is in use on the first GPU."""
    (worker,) = psutil.Process(server.process.pid).children()
    (fork_server,) = worker.children()
    own = [own_bytes(worker), own_bytes(fork_server)]

    if server.device["kind"] == "gpu":
        query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        own.append(int(subprocess.check_output(query)) << 20)
    return [size / 1e6 for size in own]


def grade_batch(server: Server, slug: str, sources: Iterable[str], tokens: list[str]) -> list[dict[str, Any]]:
    sent = []
    for source, token in zip(sources, itertools.cycle(tokens)):
        server.client.headers["Authorization"] = f"Bearer {token}"
        sent.append((token, server.submit(slug, source)))

    finished = []
    for token, submission_id in sent:
        server.client.headers["Authorization"] = f"Bearer {token}"
        finished.append(server.wait(submission_id))
    return finished


def steadiness(submissions: list[dict[str, Any]]) -> Iterator[str]:
    """The median reported time and (max - min) / median, of each ten."""
    times = [submission["timing"]["median_us"] for submission in submissions if submission["timing"]]
    for ten in (times[start : start + 10] for start in range(0, len(times), 10)):
        yield f"  {statistics.median(ten):.2f} µs, {spread(ten):.1%}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slug", nargs="?", default="sdpa-three-stage")
    parser.add_argument("--submissions", type=int, default=200)
    parser.add_argument("--new", type=int, help="how many sources are new; after that they are sent again")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Server(folder, environment=NO_LIMITS) as server:
        with ThreadPoolExecutor(USERS) as pool:
            tokens = list(pool.map(server.new_token, (f"learner-{number}" for number in range(USERS))))
        distinct = itertools.islice(new_sources(options.slug), options.new)
        sources = itertools.islice(itertools.cycle(distinct), options.submissions)

        print(f"{server.device['name']}: the pace of each batch, and MB after it")
        print(*(f"{title:>12}" for title in ("verdicts", "a minute", "worker", "fork server", "GPU")))
        finished: list[dict[str, Any]] = []
        minutes = 0.0
        while batch := list(itertools.islice(sources, BATCH)):
            started = time.monotonic()
            graded = grade_batch(server, options.slug, batch, tokens)
            taken = (time.monotonic() - started) / 60
            finished, minutes = finished + graded, minutes + taken

            time.sleep(2 * PAUSE_SECONDS)
            figures = (len(finished), len(batch) / taken, *megabytes(server))
            print(*(f"{figure:12.0f}" for figure in figures), *steadiness(graded), flush=True)

    accepted = sum(submission["verdict"] == "accepted" for submission in finished)
    print(f"{accepted} of {len(finished)} were accepted, at {len(finished) / minutes:.1f} a minute.")
    return 0 if accepted == len(finished) else 1


if __name__ == "__main__":
    sys.exit(main())
