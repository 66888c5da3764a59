"""A second copy of the submission, which runs ahead of the runner to find the kernels that it will need.

Its launches do nothing, and nothing that it says reaches the verdict. It only gives the compilers a start.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from queue import SimpleQueue

from grader.errors import GraderError
from grader.judge.background import Background
from grader.judge.compilers import Compilers
from grader.judge.host import HELPER_MEMORY_MB, Host
from grader.judge.rejection import Rejection
from grader.judge.runner_session import RunnerSession
from grader.judge.trials import Trial
from grader.languages import Language
from grader.problems import Problem
from grader.sandbox.cgroup import usable_cores

SendAhead = Callable[[Sequence[Trial]], None]

_SECONDS = 10
_PLENTY_OF_CORES = 8


def has_cores_to_spare() -> bool:
    """Whether compiling for later cases leaves the earlier ones no slower."""
    return usable_cores() >= _PLENTY_OF_CORES


@contextmanager
def scouting(
    host: Host, problem: Problem, source: str, language: Language, arena_bytes: int, compilers: Compilers
) -> Iterator[SendAhead]:
    """Yields a function that returns at once. On leaving, no process of the scout is alive."""
    if usable_cores() == 1 or language is not Language.TRITON:
        yield lambda trials: None
        return

    host = host.without_gpu()
    seconds = _SECONDS * host.time_scale
    with (
        host.arena(arena_bytes) as arena,
        host.guest("runner", problem, arena, seconds, HELPER_MEMORY_MB, compilers.begin) as guest,
        Background[None](1) as thread,
    ):
        scout = RunnerSession(host, problem, arena, guest, seconds)
        ahead: SimpleQueue[Sequence[Trial] | None] = SimpleQueue()

        def run_ahead() -> None:
            with suppress(Rejection, GraderError):
                scout.load(source, language, kernels="announce")
                for trial in chain.from_iterable(iter(ahead.get, None)):
                    scout.rehearse(trial.first, benchmark=trial.kind == "benchmark")

        try:
            thread.submit(run_ahead)
            yield ahead.put
        finally:
            ahead.put(None)
            guest.sandbox.interrupt()
