"""Keep one worker's queue full of new sources from many users, and watch its pace and its memory.

Run it as `python -m benchmarks.endurance`. It exits with 1 if a submission is not accepted.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import time

import psutil

from benchmarks.latency import NO_LIMITS, new_sources
from tests.e2e.server import Server

USERS = 10
READINGS = 10


def megabytes(server: Server) -> tuple[float, float]:
    """The worker's and the fork server's own memory."""
    (worker,) = psutil.Process(server.process.pid).children()
    (fork_server,) = worker.children()
    own = [process.memory_info().rss - process.memory_info().shared for process in (worker, fork_server)]
    return own[0] / 1e6, own[1] / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slug", nargs="?", default="sdpa-three-stage")
    parser.add_argument("--submissions", type=int, default=200)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Server(folder, environment=NO_LIMITS) as server:
        tokens = [server.new_token(f"learner-{number}") for number in range(USERS)]
        sources = itertools.islice(new_sources(options.slug), options.submissions)

        started, sent, finished = time.monotonic(), [], []
        for source, token in zip(sources, itertools.cycle(tokens)):
            server.client.headers["Authorization"] = f"Bearer {token}"
            sent.append((token, server.submit(options.slug, source)))

        print(f"{server.device['name']}\n{'verdicts':>8} {'worker':>10} {'fork server':>12}")
        for token, submission_id in sent:
            server.client.headers["Authorization"] = f"Bearer {token}"
            finished.append(server.wait(submission_id))
            if len(finished) % max(1, options.submissions // READINGS) == 0:
                print("{:8} {:7.0f} MB {:9.0f} MB".format(len(finished), *megabytes(server)), flush=True)
        minutes = (time.monotonic() - started) / 60

    accepted = sum(submission["verdict"] == "accepted" for submission in finished)
    print(f"{accepted} of {len(finished)} were accepted, at {len(finished) / minutes:.1f} a minute.")
    if times := [submission["timing"]["median_us"] for submission in finished if submission["timing"]]:
        spread = (max(times) - min(times)) / statistics.median(times)
        print(f"Reported times: (max - min) / median is {spread:.1%}.")
    return 0 if accepted == len(finished) else 1


if __name__ == "__main__":
    sys.exit(main())
