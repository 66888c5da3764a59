"""Show where a grading's time goes, as the judge sees it. Run this as `python -m benchmarks.stages`.

Each stage's seconds leave out those of the stages inside it, so they add up to the whole.
"""

import argparse
import functools
import itertools
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from benchmarks.latency import CORE, PAUSE_SECONDS, edited, new_sources
from grader.judge import Grader, pipeline, plan, record, replay
from grader.judge.analyses import timing
from grader.judge.checks.inspection import Inspections
from grader.judge.compiling.compilers import Compilers
from grader.judge.sessions import runner
from grader.judge.sessions.runner import RunnerSession
from grader.problems import Catalog
from grader.results import Mode, Verdict

STAGES = {
    "making the cases": (plan, "trials"),
    "starting and ending helpers": (pipeline, "record"),
    "importing the source": (RunnerSession, "load"),
    "solve, with Python to IR": (RunnerSession, "_call"),
    "waiting for compilers": (Compilers, "deliver"),
    "references and comparing": (record._Calls, "_checked_call"),
    "ending the runner": (runner, "_frees_too_much"),
    "replaying every case": (replay, "check_replay"),
    "hard values": (replay, "check_hard_values"),
    "experiments on the rules": (replay, "check_dependence"),
    "a sample of the benchmark": (replay, "check_sampled_blocks"),
    "timing": (timing, "measure"),
    "waiting for inspections": (Inspections, "__exit__"),
    "the rest": (pipeline, "grade"),
}


class Profile:
    """Of the main thread, which is the one that a verdict waits for."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = Counter()
        self._open: list[str] = []
        for stage, (owner, name) in STAGES.items():
            setattr(owner, name, self._timed(stage, getattr(owner, name)))

    def _timed(self, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def timed(*args: Any, **kwargs: Any) -> Any:
            if threading.current_thread() is not threading.main_thread():
                return function(*args, **kwargs)

            started = time.perf_counter()
            self._open.append(stage)
            try:
                return function(*args, **kwargs)
            finally:
                seconds = time.perf_counter() - started
                self.seconds[self._open.pop()] += seconds
                if self._open:
                    self.seconds[self._open[-1]] -= seconds

        return timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slugs", nargs="*", metavar="SLUG", default=CORE)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    profile = Profile()
    with Grader() as grader:

        def medians(slug: str, sources: list[str], mode: Mode) -> list[float]:
            rows = []
            for source in sources:
                time.sleep(PAUSE_SECONDS)
                profile.seconds.clear()
                result = grader.grade(Catalog().get(slug), source, mode, author="learner")
                if result.verdict is not Verdict.ACCEPTED:
                    raise RuntimeError(f"{slug} got {result.verdict}: {result.summary}")
                rows.append([*(profile.seconds[stage] for stage in STAGES), sum(profile.seconds.values())])
            return [statistics.median(column) for column in zip(*rows, strict=True)]

        print(f"{grader.device.name}: median seconds of {options.repeats}")
        for slug in options.slugs:
            unseen = new_sources(slug)
            run, submitted = (list(itertools.islice(unseen, options.repeats)) for _ in range(2))
            columns = [
                medians(slug, run, Mode.RUN),
                medians(slug, submitted, Mode.SUBMIT),
                medians(slug, list(map(edited, submitted)), Mode.SUBMIT),
            ]
            print(f"{slug:30}", *(f"{title:>8}" for title in ("Run", "Submit", "edited")))
            for stage, *figures in zip([*STAGES, "in all"], *columns, strict=True):
                print(f"  {stage:28}", *(f"{figure:8.2f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
