"""Measure the wait from POST to verdict for source that was never seen before, beside a baseline.

The baseline is `benchmarks.plain_grader` with an empty Triton cache.
Run this as `python -m benchmarks.latency`.
"""

import argparse
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from grader.problems import Catalog
from tests.e2e.server import CHECKOUT, Server


def through_the_server(server: Server, slug: str, source: str, mode: str) -> tuple[float, ...]:
    """Seconds in all, then in the queue, in the grader, and for the request and the answer."""
    started = time.perf_counter()
    submission = server.fetch(server.submit(slug, source, mode), wait=60)
    total = time.perf_counter() - started
    if submission["verdict"] != "accepted":
        raise RuntimeError(f"{slug} got {submission['verdict']}: {submission['summary']}")

    created, finished = (datetime.fromisoformat(submission[name]) for name in ("created_at", "finished_at"))
    stored = (finished - created).total_seconds()
    return total, stored - submission["seconds"], submission["seconds"], total - stored


def in_a_fresh_process(slug: str, source: str, mode: str, *, on_gpu: bool) -> float | None:
    """None if it fails, as Triton's own interpreter does on bfloat16 and FP8."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "solution.py")
        file.write_text(source)
        environment = os.environ | {"TRITON_CACHE_DIR": folder, "TRITON_INTERPRET": "0" if on_gpu else "1"}

        started = time.perf_counter()
        command = [sys.executable, "-m", "benchmarks.plain_grader", slug, str(file), mode]
        done = subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, check=False)
        return time.perf_counter() - started if done.returncode == 0 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    core = ["sdpa-three-stage", "gla-scan", "conv1d-update", "mxfp-quantize"]
    parser.add_argument("slugs", nargs="*", metavar="SLUG", default=core)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        print(f"{server.device['name']}: median seconds of {options.repeats}")
        print(f"{'':26} {'total':>8} {'queue':>8} {'grader':>8} {'HTTP':>8} {'baseline':>8}")

        for slug in options.slugs:
            model = (Catalog().get(slug).folder / "solutions/accepted/model.py").read_text()
            for mode in ("run", "submit"):
                # Triton's cache goes by a kernel's text and its line, so this moves every kernel.
                sources = ["\n" * secrets.randbelow(5000) + model for _ in range(options.repeats)]
                ours = [through_the_server(server, slug, source, mode) for source in sources]
                theirs = [
                    in_a_fresh_process(slug, source, mode, on_gpu=server.device["kind"] == "gpu")
                    for source in sources
                ]

                stages = " ".join(f"{statistics.median(stage):8.2f}" for stage in zip(*ours, strict=True))
                baseline = f"{statistics.median(theirs):8.2f}" if all(theirs) else f"{'fails':>8}"
                print(f"{slug:18} {mode:7} {stages} {baseline}")


if __name__ == "__main__":
    main()
