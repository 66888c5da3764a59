"""Many sources graded for a program and not for a person: what goes in, and what comes out."""

import hashlib
import secrets
from typing import Literal, Self

from pydantic import Field, field_validator

from grader.frozen import Frozen
from grader.languages import Language
from grader.results import CaseStatus, Result, Verdict


class Options(Frozen):
    every_case: bool = Field(False, description="Grade on past a failure, and give `share_passed`.")
    timing: bool = Field(True, description="If false, the benchmark is checked but not timed.")
    feedback: bool = Field(False, description="Add lessons, counters, the picture and the compiled code.")
    time_limit: float | None = Field(
        None, ge=1, le=86_400, description="Seconds, in place of each of the problem's limits that is longer."
    )


class Entry(Frozen):
    problem: str = Field(max_length=200)
    source: str = Field(description="Null, or any other value that is not text, counts as empty.")
    language: Language | None = Field(None, description="By default, the problem's first.")
    tag: str | None = Field(None, max_length=1000, description="Any text. It comes back with the result.")
    group: str | None = Field(
        None, max_length=1000, description="Entries of one batch and one group get the same secret inputs."
    )

    @field_validator("source", mode="before")
    @classmethod
    def _text_or_empty(cls, source: object) -> object:
        """One answer that a model has failed to give must not cost the others their grading."""
        return source if isinstance(source, str) else ""

    @field_validator("tag", "group", mode="before")
    @classmethod
    def _spelled_out(cls, name: object) -> object:
        return str(name) if type(name) is int else name

    def seed(self, secret: str) -> str:
        """`secret` is the batch's."""
        if self.group is None:
            return secrets.token_hex(16)
        return hashlib.sha256(f"{secret} {self.group}".encode()).hexdigest()[:32]


class Outcome(Frozen):
    index: int = Field(description="The entry's place among those given, from 0.")
    tag: str | None
    problem: str
    correct: bool = False
    speedup: float | None = Field(None, description="PyTorch's time over this one's, if both can be trusted.")
    share_passed: float | None = Field(None, description="With `every_case`. It is 1 only if `correct`.")
    ungraded: Literal["unsupported", "platform", "cancelled"] | None = Field(
        None, description="Why it was not judged: the device cannot run it, or the platform failed."
    )
    result: Result | None = Field(None, description="Null if it was cancelled.")

    @classmethod
    def of(cls, index: int, tag: str | None, problem: str, result: Result | None, options: Options) -> Self:
        outcome = cls(index=index, tag=tag, problem=problem, result=result)
        if result is None:
            return outcome.model_copy(update={"ungraded": "cancelled"})
        if result.verdict is Verdict.INTERNAL_ERROR:
            is_unsupported = result.failure is not None and result.failure.unsupported
            return outcome.model_copy(update={"ungraded": "unsupported" if is_unsupported else "platform"})

        figures = {
            "correct": result.verdict is Verdict.ACCEPTED,
            "speedup": _speedup(result),
            "share_passed": _share_passed(result) if options.every_case else None,
        }
        return outcome.model_copy(update=figures)


def _speedup(result: Result) -> float | None:
    timing = result.timing
    return timing.baseline_us / timing.median_us if timing and timing.ranked and timing.baseline_us else None


def _share_passed(result: Result) -> float:
    """Of the hidden cases that the device can run. The last is earned only when all is well."""
    if result.verdict is Verdict.ACCEPTED:
        return 1.0

    statuses = [case.status for case in result.cases if case.kind == "hidden"]
    total = len(statuses) - statuses.count(CaseStatus.SKIPPED)
    return min(statuses.count(CaseStatus.PASSED), total - 1) / total if total else 0.0
