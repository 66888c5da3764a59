"""Set each accepted Triton sample's reported time beside that of PyTorch's profiler.

The profiler's figure is the span from the first kernel's start to the last one's end. It is taken in this
process, straight from `solve`, with none of the grader's code: in a CUDA graph that first empties the cache.
The last column does that by writing, which leaves lines that the kernel must write back.

Run this as `python -m benchmarks.clock`.
"""

import argparse
import runpy
import statistics
import sys
from collections.abc import Callable
from functools import partial

import torch
from torch.profiler import ProfilerActivity, profile

from benchmarks.latency import CORE
from benchmarks.plain_grader import arguments_of
from grader.judge import Grader
from grader.judge.cases.reference import load_reference
from grader.judge.cases.trials import hidden_trials
from grader.problems import Catalog
from grader.results import Verdict

REPLAYS = 51
TITLES = ("reported", "profiler", "difference", "dirty cache")

Action = Callable[[], object]


def profiled_microseconds(solve: Action, flush: Action) -> float:
    graph, marker = torch.cuda.CUDAGraph(), torch.ones(1, device="cuda")
    steps = (flush, marker.sign_, solve)
    for step in steps:
        step()
    with torch.cuda.graph(graph):
        for step in steps:
            step()

    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(REPLAYS):
            graph.replay()
            torch.cuda.synchronize()

    events = [event for event in profiler.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    events.sort(key=lambda event: event.time_range.start)
    first = 1 + next(number for number, event in enumerate(events) if "sign_kernel" in event.name)
    count = len(events) // REPLAYS
    pairs = zip(events[first::count], events[count - 1 :: count], strict=True)
    return statistics.median(last.time_range.end - first.time_range.start for first, last in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slugs", nargs="*", metavar="SLUG", default=CORE)
    samples = [
        (problem, sample)
        for problem in map(Catalog().get, parser.parse_args().slugs)
        for sample in problem.samples()
        if sample.verdict is Verdict.ACCEPTED and sample.path.suffix == ".py" and sample.path.exists()
    ]

    # The profiler takes CUPTI over, so all the grading comes first.
    with Grader("gpu") as grader:
        results = [grader.grade(problem, sample.source) for problem, sample in samples]

    zeros = torch.zeros(64 << 20, device="cuda")
    print(f"{grader.device.name + ', µs':36}", *(f"{title:>11}" for title in TITLES))
    for (problem, sample), result in zip(samples, results, strict=True):
        if result.timing is None:
            sys.exit(f"{sample.path} got {result.verdict}: {result.summary}")

        benchmark = hidden_trials(problem.spec, load_reference(problem), "clock", zeros.device)[-1]
        solve = partial(runpy.run_path(str(sample.path))["solve"], *arguments_of(benchmark).values())
        clean, dirty = (profiled_microseconds(solve, flush) for flush in (zeros.max, zeros.zero_))

        reported = (result.timing.benchmarks or [result.timing])[-1].median_us
        figures = (f"{figure:11.2f}" for figure in (reported, clean, reported - clean, dirty))
        print(f"{problem.slug + '/' + sample.path.name:36}", *figures, flush=True)


if __name__ == "__main__":
    main()
