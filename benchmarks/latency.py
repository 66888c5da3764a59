"""Measure the wait from POST to verdict, stage by stage, beside a baseline.

The baseline is `benchmarks.plain_grader` with an empty Triton cache. The stages are read off the event
stream, so each is good to about 0.1 s. Run this as `python -m benchmarks.latency`.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from grader.languages import Language
from grader.problems import Catalog
from tests.e2e.server import CHECKOUT, Server, events

CORE = ["sdpa-three-stage", "gla-scan", "conv1d-update", "mxfp-quantize"]
STAGES = ("queue", "first case", "other cases", "the end")
NO_LIMITS = {"KERNELGRADE_SUBMISSIONS_PER_MINUTE": "10000", "KERNELGRADE_QUEUED_PER_USER": "10000"}

# So that the worker is idle, as one learner finds it. `benchmarks.endurance` measures a full queue.
PAUSE_SECONDS = 1


def new_sources(slug: str) -> Iterator[str]:
    """A kernel's lines are compiled into it, so after a move no cache has any of them."""
    model = Catalog().get(slug).model_path(Language.TRITON).read_text()
    return ("\n" * lines + model for lines in itertools.count())


def edited(source: str) -> str:
    """Each model solution ends in its launcher."""
    return f"{source}    return None\n"


def spread(times: list[float]) -> float:
    return (max(times) - min(times)) / statistics.median(times)


def through_the_server(server: Server, slug: str, source: str, mode: str) -> list[float]:
    """Seconds in all, then for each of `STAGES`."""
    time.sleep(PAUSE_SECONDS)
    started = time.perf_counter()
    moments, cases = {}, 0
    submission_id = server.submit(slug, source, mode)
    with server.client.stream("GET", f"/api/v1/submissions/{submission_id}/events") as stream:
        for _, submission in events(stream):
            now = time.perf_counter() - started
            passed = sum(case["status"] == "passed" for case in submission["cases"])
            if submission["status"] != "queued":
                moments.setdefault("claimed", now)
            if passed > cases:
                moments.setdefault("first", now)
                moments["last"], cases = now, passed

    if submission["verdict"] != "accepted":
        raise RuntimeError(f"{slug} got {submission['verdict']}: {submission['summary']}")
    return [now, *(end - start for start, end in itertools.pairwise([0, *moments.values(), now]))]


def in_a_fresh_process(slug: str, source: str, mode: str, *, on_gpu: bool) -> float | None:
    """None if it fails, as Triton's own interpreter can on bfloat16 and FP8."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "solution.py")
        file.write_text(source)
        environment = os.environ | {"TRITON_CACHE_DIR": folder, "TRITON_INTERPRET": "0" if on_gpu else "1"}

        started = time.perf_counter()
        command = [sys.executable, "-m", "benchmarks.plain_grader", slug, str(file), mode]
        done = subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, check=False)
        return time.perf_counter() - started if done.returncode == 0 else None


def report(title: str, ours: list[list[float]], theirs: list[float | None]) -> None:
    figures = [f"{statistics.median(column):11.2f}" for column in zip(*ours, strict=True)]
    if theirs:
        figures.append(f"{statistics.median(theirs):11.2f}" if all(theirs) else f"{'fails':>11}")
    print(f"  {title:24}", *figures, flush=True)


def measure(server: Server, slug: str, repeats: int, baselines: int) -> None:
    on_gpu = server.device["kind"] == "gpu"
    unseen = new_sources(slug)
    for mode in ("run", "submit"):
        sources = list(itertools.islice(unseen, repeats))
        ours = [through_the_server(server, slug, source, mode) for source in sources]
        theirs = [in_a_fresh_process(slug, source, mode, on_gpu=on_gpu) for source in sources[:baselines]]
        report(f"{mode}, new source", ours, theirs)

    ours = [through_the_server(server, slug, edited(source), "submit") for source in sources]
    report("submit, launcher edited", ours, [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slugs", nargs="*", metavar="SLUG", default=CORE)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--baselines", type=int, default=5, help="how many of the repeats the baseline does")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Server(folder, environment=NO_LIMITS) as server:
        print(f"{server.device['name']}: median seconds of {options.repeats}")
        print(f"  {'':24}", *(f"{name:>11}" for name in ("total", *STAGES, "baseline")))
        for slug in options.slugs:
            print(slug)
            measure(server, slug, options.repeats, options.baselines)


if __name__ == "__main__":
    main()
