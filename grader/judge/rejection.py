"""How grading ends early."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from grader.counters import Counters
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.trials import Trial
from grader.messages import Choices, Reason, Site
from grader.picture import Picture
from grader.recording.schema import Recording
from grader.results import Failure, Verdict


@dataclass(eq=False)
class Rejection(Exception):
    verdict: Verdict
    failure: Failure

    reason: Reason | None = None
    """If a sandbox reported it."""

    recording: Recording | None = None
    arguments: Arguments | None = None
    """On the host. With the recording, what an explanation needs to make it happen again."""

    is_replayed: bool = False
    """The replayer reported it, so it is not the learner's word."""

    has_non_finite: bool = False
    """Some wrong elements are infinities or NaN that a kernel wrote."""

    configuration: str | None = None
    choices: Choices | None = None
    """What the judge had autotune choose, in words and as a runner is told it."""

    factor: float | None = None
    """By which a wrong output is off, if that is its cause."""

    lacking: str | None = None
    site: Site | None = None
    """As the replayer has reported them."""

    counters: Counters | None = None
    picture: Picture | None = None

    def __str__(self) -> str:
        return self.failure.message

    def amended(self, **changes: object) -> "Rejection":
        return replace(self, failure=self.failure.model_copy(update=changes))


def violation(rule: str, message: str, line: int | None = None) -> Rejection:
    return Rejection(Verdict.RULE_VIOLATION, Failure(message=message, rule=rule, line=line))


def tampering(evidence: str) -> Rejection:
    return violation("tampering", f"The submission interfered with the grader, which received {evidence}.")


@contextmanager
def with_evidence(trial: Trial, arguments: Arguments, recording: Recording | None = None) -> Iterator[None]:
    """Keeps what failed in here, unless it is too large for the virtual GPU.

    It goes to the host now: after the grading's turn, a copy from the card would get into another's timing.
    """
    try:
        yield
    except Rejection as rejection:
        if not trial.is_small:
            raise
        recording = recording or rejection.recording
        raise replace(rejection, arguments=arguments.on_host(), recording=recording) from None
