"""Set each accepted sample's reported time beside CUPTI's, PyTorch's and the GPU's copy bandwidth.

CUPTI's figure is the span from the first kernel's start to the last one's end, with a cold cache. It is taken
in this process, straight from `solve`, twice: with another process on the GPU before each replay, as the
judge is, and back to back. Run this as `python -m benchmarks.clock`.
"""

import argparse
import multiprocessing
import runpy
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial

import torch
from torch.profiler import ProfilerActivity, profile
from triton.testing import do_bench

from benchmarks.latency import CORE
from benchmarks.plain_grader import arguments_of
from grader.devices.gpu import Gpu
from grader.devices.stopwatch import Stopwatch
from grader.devices.turn import GpuTurn
from grader.judge import Grader
from grader.judge.reference import load_reference
from grader.judge.trials import hidden_trials
from grader.problems import Catalog, Problem
from grader.problems.folder import Sample
from grader.results import Timing, Verdict

REPLAYS = 51
TITLES = ("reported", "CUPTI", "back to back", "PyTorch", "GB/s", "of copy")


def copy_gigabytes_per_second() -> float:
    """Counts the bytes read and the bytes written."""
    source = torch.randn(1 << 28, device="cuda")

    # Not in a graph, where the copy is a third slower.
    milliseconds = do_bench(partial(torch.empty_like(source).copy_, source), return_mode="median")
    return 2 * source.nbytes / milliseconds / 1e6


def use_the_gpu() -> None:
    torch.randn(1024, device="cuda")
    torch.cuda.synchronize()


def empty_microseconds() -> float:
    stopwatch = Stopwatch([lambda: None])
    return statistics.median(stopwatch.measure()[0] for _ in range(REPLAYS))


def cupti_microseconds(solve: Callable[[], object], other_process: Executor | None) -> float:
    solve()
    stopwatch = Stopwatch([solve])
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(REPLAYS):
            if other_process:
                other_process.submit(use_the_gpu).result()
            stopwatch.measure()

    on_gpu = [event for event in profiler.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    on_gpu.sort(key=lambda event: event.time_range.start)

    # Each replay begins by flushing the cache.
    steps = len(on_gpu) // REPLAYS
    firsts, lasts = on_gpu[1::steps], on_gpu[steps - 1 :: steps]
    spans = [last.time_range.end - first.time_range.start for first, last in zip(firsts, lasts, strict=True)]
    return statistics.median(spans)


def report(problem: Problem, sample: Sample, timing: Timing, bandwidth: float, other: Executor) -> None:
    benchmark = hidden_trials(problem.spec, load_reference(problem), "clock", torch.device("cuda"))[-1]
    solve = partial(runpy.run_path(str(sample.path))["solve"], *arguments_of(benchmark).values())
    print(
        f"{problem.slug + '/' + sample.path.name:32} {timing.median_us:9.2f}",
        f"{cupti_microseconds(solve, other):9.2f} {cupti_microseconds(solve, None):12.2f}",
        f"{timing.baseline_us or 0:9.1f}",
        f"{timing.gigabytes_per_second:9.0f} {timing.gigabytes_per_second / bandwidth:9.0%}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slugs", nargs="*", metavar="SLUG", default=CORE)
    problems = list(map(Catalog().get, parser.parse_args().slugs))
    samples = [
        (problem, sample)
        for problem in problems
        for sample in problem.samples()
        if sample.verdict is Verdict.ACCEPTED and sample.path.suffix == ".py"
    ]

    # CUPTI slows the process that has loaded it, so all the grading comes first.
    timed = []
    with Grader("gpu") as grader:
        for problem, sample in samples:
            result = grader.grade(problem, sample.source)
            if result.timing is None:
                sys.exit(f"{sample.path} got {result.verdict}: {result.summary}")
            timed.append((problem, sample, result.timing))

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other:
        other.submit(use_the_gpu).result()
        with GpuTurn(Gpu().uuid) as turn:
            turn.be_alone()
            bandwidth = copy_gigabytes_per_second()
            print(f"{grader.device.name} copies {bandwidth:.0f} GB/s.")
            print(f"Times are in µs. With nothing to time, the clock reads {empty_microseconds():.2f}.")
            print(f"{'':32}", *(f"{title:>9}" for title in TITLES))
            for problem, sample, timing in timed:
                report(problem, sample, timing, bandwidth, other)


if __name__ == "__main__":
    main()
