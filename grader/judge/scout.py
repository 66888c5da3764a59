"""More copies of the submission, which run ahead of the runner to find the kernels that it will need.

Their launches do nothing. They turn kernels into IR and give the compilers a start. A scout is trusted no
more than the runner, which could launch any kernel that it liked: whatever is launched, the judge checks.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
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

MAX_SCOUTS = 5

_SECONDS = 10


def scouts_for(trials: Sequence[Trial], language: Language) -> int:
    """One for every three cores, since compiling takes the others. On one core a scout would only delay."""
    if language is not Language.TRITON or usable_cores() == 1:
        return 0
    return min(max(1, usable_cores() // 3), MAX_SCOUTS, len(trials))


@contextmanager
def scouting(
    host: Host, problem: Problem, source: str, count: int, arena_bytes: int, compilers: Compilers
) -> Iterator[SendAhead]:
    """Yields a function that returns at once. On leaving, no process of a scout is alive."""
    host = host.without_gpu()
    seconds = _SECONDS * host.time_scale
    ahead: SimpleQueue[Trial | None] = SimpleQueue()

    def send_ahead(trials: Sequence[Trial]) -> None:
        for trial in trials:
            ahead.put(trial)

    def run_ahead(scout: RunnerSession) -> None:
        with suppress(Rejection, GraderError):
            scout.load(source, Language.TRITON, kernels="announce")
            for trial in iter(ahead.get, None):
                scout.rehearse(trial.first, benchmark=trial.kind == "benchmark")

    with ExitStack() as sandboxes, Background[None](count) as threads, ExitStack() as interruptions:
        for _ in range(count):
            arena = sandboxes.enter_context(host.arena(arena_bytes))
            guest = host.guest("runner", problem, arena, seconds, HELPER_MEMORY_MB, compilers.begin)
            sandboxes.enter_context(guest)
            interruptions.callback(guest.sandbox.interrupt)
            interruptions.callback(ahead.put, None)
            threads.submit(partial(run_ahead, RunnerSession(host, problem, arena, guest, seconds)))
        yield send_ahead
