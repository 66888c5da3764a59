"""A recording must give the right answer again, alone, on values that no sandbox has seen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

import numpy as np

from grader.judge.cases.arguments import Arguments
from grader.judge.cases.trials import Trial
from grader.judge.checks.answer import Answer
from grader.judge.checks.rules import check_accesses, check_determinism, check_scratch
from grader.judge.exhibits import Exhibit
from grader.judge.rejection import Rejection, with_evidence
from grader.judge.sessions.replayer import Replayable, ReplayerSession, ReplayOutcome
from grader.judge.submission import Submission
from grader.messages import Replay
from grader.results import Cause, Diagnosis, Failure, Verdict

REPLAY_DRAW = 2


def check_replay(
    submission: Submission, replayer: ReplayerSession, trial: Trial, steps: Replayable, exhibit: Exhibit
) -> None:
    rules, recording, arguments = submission.problem.spec.rules, steps.recording, trial.redraw(REPLAY_DRAW)
    with with_evidence(trial, arguments, recording):
        static_bytes = replayer.prepare(steps, arguments).static_bytes
        _check_memory(submission, recording.scratch_bytes + static_bytes)
        replayed = checked_replay(submission, replayer, arguments, exhibit)

    check_scratch(rules, recording, arguments.sizes, static_bytes)
    check_accesses(rules, recording, arguments.sizes, replayed.observed, trial.name)
    if rules.deterministic:
        answer = submission.answer(arguments)
        again = replayer.replay(arguments, Replay(free=_packed_free(arguments, lambda: answer)))
        first, second = map(answer.without_free, (replayed.outcome, again.outcome))
        check_determinism(first, second, recording)


def checked_replay(
    submission: Submission, replayer: ReplayerSession, arguments: Arguments, exhibit: Exhibit
) -> ReplayOutcome:
    """Of the prepared recording, with all that the device can look for. Raises unless the output is right."""
    rules, answer = submission.problem.spec.rules, cache(partial(submission.answer, arguments))
    request = Replay(
        reordered=True,
        fenced=replayer.is_card,
        free=_packed_free(arguments, answer),
        tallied=tuple(rules.max_block_reads),
        counted=exhibit.is_counted or (exhibit.is_bounded and bool(rules.max_counts or rules.min_counts)),
        drawn=exhibit.is_drawn,
    )
    replayed = replayer.replay(arguments, request)
    with blaming_replay():
        answer().check(replayed.outcome)
    answer().check_written(replayed.outcome)

    exhibit.keep(replayed.observed)
    return replayed


def _packed_free(arguments: Arguments, answer: Callable[[], Answer]) -> dict[str, str]:
    """A card has no use for them, and may have no room for the answer until the replay is over."""
    masks = answer().free if arguments.device.type == "cpu" else {}
    return {name: np.packbits(mask.numpy(force=True)).tobytes().hex() for name, mask in masks.items()}


def _check_memory(submission: Submission, size: int) -> None:
    """Variables are the driver's, so torch's limit does not cover them."""
    if size > (limit := submission.problem.spec.limits.gpu_memory_mb) << 20:
        message = f"The kernels need more than {limit} MB of GPU memory."
        raise Rejection(Verdict.MEMORY_LIMIT, Failure(message=message))


@contextmanager
def blaming_replay() -> Iterator[None]:
    """A wrong answer in here comes from steps that were right when `solve` ran them."""
    try:
        yield
    except Rejection as rejection:
        # An output that solve returns has its guard bands only in a replay.
        cause = rejection.failure.diagnosis and rejection.failure.diagnosis.cause
        if rejection.verdict is not Verdict.WRONG_ANSWER or cause is Cause.WROTE_PAST_END:
            raise

        explanation = (
            "solve gave the right answer, but its kernels alone, replayed on new values, did not. Either "
            "they have a race, or part of the result comes from elsewhere: a copy of memory that nothing "
            "wrote, the host, an earlier call, or a tensor of more than 1 MB that was not allocated in this "
            "call, by torch.empty, zeros, full or cudaMalloc."
        )
        raise rejection.amended(
            diagnosis=Diagnosis(cause=Cause.REPLAY_DIFFERS, explanation=explanation)
        ) from None
