"""What is left of a submission once its runner is dead."""

from typing import NamedTuple

from grader.judge.cases.tiles import TiledBenchmark
from grader.judge.cases.trials import Trial
from grader.judge.sessions.replayer import Replayable


class Recorded(NamedTuple):
    trial: Trial
    steps: Replayable
    configuration: str | None = None
    """Names what the judge had autotune choose, if this is a further call on the case."""

    required_steps: frozenset[int] = frozenset()
    """The launches that use the block pointers which the problem requires."""


class Recordings(NamedTuple):
    calls: list[Recorded]
    """The benchmarks' come last."""

    tiled: tuple[TiledBenchmark, Replayable] | None
    """Where the device skips the benchmark, its steps were recorded and not run."""
