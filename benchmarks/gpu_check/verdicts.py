"""Samples graded as a learner's are: through REST, Celery and the sandbox."""

import statistics
from collections.abc import Sequence
from pathlib import Path

from benchmarks.latency import CORE, spread
from grader.languages import Language
from grader.problems import Problem
from grader.results import Verdict
from tests.e2e.server import Server

ATTENTION = "sdpa-three-stage"


def check(server: Server, problems: Sequence[Problem]) -> int:
    """Return the number of faults."""
    # Timing waits for the GPU to be free, so it stalls the fewest gradings if the timed ones go together.
    samples = [(problem.slug, sample) for problem in problems for sample in problem.samples()]
    samples.sort(key=lambda pair: pair[1].verdict is not Verdict.ACCEPTED)

    faults = 0
    sent = [server.submit(slug, sample.source, language=sample.language) for slug, sample in samples]
    for (slug, sample), submission in zip(samples, map(server.wait, sent), strict=True):
        timing = submission["timing"]
        is_timed = timing is not None and bool(timing["kernels"])
        used = max((case["tolerance_used"] or 0 for case in submission["cases"]), default=0)
        is_right = submission["verdict"] == sample.verdict
        if sample.verdict is Verdict.ACCEPTED:
            is_right &= is_timed and timing["ranked"] and bool(timing["baseline_us"]) and used <= 0.5
        faults += not is_right

        print(f"{'ok' if is_right else 'FAULT':5} {f'{slug}/{sample.path.name}':48} {submission['verdict']}")
        if not is_right:
            print(f"      {submission['summary']}")
        if timing:
            kernels = ", ".join(f"{kernel['name']} {kernel['time_us']:.1f}" for kernel in timing["kernels"])
            print(
                f"      {timing['median_us']:.2f} ± {timing['spread_us']:.2f} µs ({kernels}), "
                f"{timing['gigabytes_per_second']:.0f} GB/s, PyTorch {timing['baseline_us']} µs, "
                f"{used:.2f} of the tolerance"
            )
    return faults


def show_repeats(server: Server, problems: Sequence[Problem], repeats: int, attention: Path | None) -> int:
    """Return the number of gradings that gave no time."""
    faults = 0
    for problem in (problem for problem in problems if problem.slug in CORE):
        chosen = attention if problem.slug == ATTENTION else None
        source = (chosen or problem.model_path(Language.TRITON)).read_text()
        one_by_one = [server.grade(problem.slug, source) for _ in range(repeats)]
        sent = [server.submit(problem.slug, source) for _ in range(repeats)]

        for manner, submissions in (
            ("one by one", one_by_one),
            ("queued at once", map(server.wait, sent)),
        ):
            times = [each["timing"]["median_us"] for each in submissions if each["timing"]]
            faults += repeats - len(times)
            if times:
                print(
                    f"{len(times)} of {problem.slug}, {manner}: median {statistics.median(times):.2f} "
                    f"µs, from {min(times):.2f} to {max(times):.2f}, "
                    f"(max - min) / median = {spread(times):.1%}"
                )
    return faults
