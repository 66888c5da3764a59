"""Grade every sample solution on a GPU through REST, Celery and the sandbox, then show how well times repeat.

Run it as `make gpu-check`. It exits with 1 if a verdict is wrong or an accepted solution has no time.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.latency import CORE, NO_LIMITS, spread
from grader.languages import Language
from grader.problems import Catalog, Problem
from grader.results import Verdict
from tests.e2e.server import Server

ATTENTION = "sdpa-three-stage"


def check_samples(server: Server, problem: Problem) -> int:
    """Return the number of faults."""
    faults = 0
    for sample in problem.samples():
        started = time.monotonic()
        submission = server.grade(problem.slug, sample.source, language=sample.language)
        timing = submission["timing"]

        is_timed = timing is not None and bool(timing["kernels"])
        is_right = submission["verdict"] == sample.verdict and is_timed == (
            sample.verdict is Verdict.ACCEPTED
        )
        faults += not is_right

        name, seconds = f"{problem.slug}/{sample.path.name}", time.monotonic() - started
        print(f"{'ok' if is_right else 'FAULT':5} {name:48} {submission['verdict']:15} {seconds:5.1f} s")
        if timing:
            kernels = ", ".join(f"{kernel['name']} {kernel['time_us']:.1f}" for kernel in timing["kernels"])
            print(
                f"      {timing['median_us']:.2f} ± {timing['spread_us']:.2f} µs ({kernels}), "
                f"{timing['gigabytes_per_second']:.0f} GB/s, PyTorch {timing['baseline_us']:.1f} µs"
            )
    return faults


def show_steadiness(server: Server, slug: str, source: str, repeats: int) -> None:
    one_by_one = [server.grade(slug, source) for _ in range(repeats)]
    sent = [server.submit(slug, source) for _ in range(repeats)]

    for manner, submissions in (("one by one", one_by_one), ("queued at once", map(server.wait, sent))):
        times = [submission["timing"]["median_us"] for submission in submissions]
        print(
            f"{repeats} of {slug}, {manner}: median {statistics.median(times):.2f} µs, from {min(times):.2f} "
            f"to {max(times):.2f}, (max - min) / median = {spread(times):.1%}"
        )


def main() -> int:
    catalog = Catalog()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slugs", nargs="*", metavar="SLUG", help="by default, every problem")
    parser.add_argument("--source", type=Path, help="an attention solution to repeat in the model's place")
    parser.add_argument("--repeats", type=int, default=10)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Server(folder, environment=NO_LIMITS) as server:
        if server.device["kind"] != "gpu":
            sys.exit("This check needs an NVIDIA GPU, and the worker found none.")

        print(server.device["name"])
        problems = list(map(catalog.get, options.slugs)) if options.slugs else catalog.problems()
        faults = sum(check_samples(server, problem) for problem in problems)

        for problem in (problem for problem in problems if problem.slug in CORE):
            chosen = options.source if problem.slug == ATTENTION else None
            source = (chosen or problem.model_path(Language.TRITON)).read_text()
            show_steadiness(server, problem.slug, source, options.repeats)

    print(f"{faults} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
