"""What one submission earns."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import Field
from sqlalchemy import Select, select

from app.courses.adjustments import Adjustment
from app.courses.assignments import Assignment
from app.courses.attempt_limit import Tally
from app.courses.times import days_late
from grader.frozen import Frozen
from grader.languages import Language
from grader.results import Clock, Verdict
from store import outcomes
from store.access import kept_id
from store.model_times import Setting
from store.models import Status, SubmissionRow


class Work(NamedTuple):
    """What scoring needs of a submission. The fields are named as its columns are."""

    id: str
    user_id: int
    problem: str
    language: Language
    created_at: datetime
    status: Status
    problem_version: str
    verdict: Verdict | None
    gpu: str | None
    clock: Clock | None
    median_us: float | None
    ranked: bool
    partial_score: float | None

    @property
    def score(self) -> float:
        return 1 if self.verdict is Verdict.ACCEPTED else self.partial_score or 0


VERDICT = outcomes.column("verdict")
HAS_A_SCORE = (VERDICT == Verdict.ACCEPTED) | outcomes.column("partial_score").is_not(None)


def select_work(
    course_id: int, assignment_id: int, copy: type[SubmissionRow] | None = None
) -> Select[*tuple[Any, ...]]:
    """With the outcomes that the assignment goes by, or with those of a regrade's `copy`."""
    columns = {name: outcomes.column(name) for name in Work._fields} | {"user_id": kept_id(course_id)}
    if copy:
        columns |= {
            name: getattr(copy, name) for name in Work._fields[Work._fields.index("problem_version") :]
        }

    labelled = (column.label(name) for name, column in columns.items())
    return select(*labelled).select_from(outcomes.submissions_for(assignment_id))


class Pending(StrEnum):
    """Why points may still rise with no new submission. What needs someone to act is first."""

    UNGRADED = "ungraded"
    WITHHELD = "withheld"
    WAITING = "waiting"
    UNTIMED = "untimed"

    @property
    def label(self) -> str:
        return {
            "ungraded": "not graded",
            "withheld": "not handed in",
            "waiting": "grading",
            "untimed": "model not timed",
        }[self]


class Barred(StrEnum):
    """Why a submission earns nothing, whatever its verdict."""

    VOIDED = "voided"
    CLOSED = "closed"
    OVER_LIMIT = "over_limit"

    @property
    def label(self) -> str:
        return {"voided": "voided", "closed": "after the last date", "over_limit": "over the limit"}[self]


class Score(Frozen):
    submission_id: str
    submitted_at: datetime
    verdict: Verdict | None
    cancelled: bool = Field(description="Such a one is listed only under a limit, if its grading had begun.")
    score: float = Field(description="The share of the problem that it has solved, from 0 to 1.")
    points: float
    days_late: int
    time_ratio: float | None = Field(description="Its time over the model's, if speed earns credit.")
    note: str | None = Field(description="Why it earns less than it might seem to.")
    barred: Barred | None = Field(
        description="It is voided, came after the last date (closed), or had no attempt left."
    )


class _Share(NamedTuple):
    """Of the points, before any penalty."""

    earned: float
    time_ratio: float | None = None
    note: str | None = None
    pending: Pending | None = None


@dataclass(frozen=True)
class Scorer:
    assignment: Assignment
    time_zone: str
    extensions: Mapping[int, datetime]
    model_times: Mapping[Setting, float]
    overrides: Mapping[tuple[int, str], Adjustment]
    voids: Mapping[str, Adjustment]
    tally: Tally

    def due_at(self, user_id: int) -> datetime:
        return self.extensions.get(user_id, self.assignment.due_at)

    def closes_at(self, user_id: int) -> datetime | None:
        return self.assignment.closes_for(self.extensions.get(user_id))

    def attempts_left(self, user_id: int, problem: str) -> int | None:
        limit = self.assignment.max_attempts
        return limit and limit - self.tally.used[user_id, problem]

    def barred(self, work: Work) -> Barred | None:
        if work.id in self.voids:
            return Barred.VOIDED
        if self._is_closed(work.user_id, work.created_at):
            return Barred.CLOSED
        return Barred.OVER_LIMIT if work.id in self.tally.beyond else None

    def points(self, work: Work) -> float:
        late = self._days_late(work.user_id, work.created_at)
        return self._points(work.problem, self._share(work).earned, late)

    def score(self, work: Work) -> Score:
        share, late = self._share(work), self._days_late(work.user_id, work.created_at)
        return Score(
            submission_id=work.id,
            submitted_at=work.created_at,
            verdict=work.verdict,
            cancelled=work.status is Status.CANCELLED,
            score=work.score,
            points=self._points(work.problem, share.earned, late),
            days_late=late,
            time_ratio=None if share.time_ratio is None else round(share.time_ratio, 3),
            note=share.note,
            barred=self.barred(work),
        )

    def pending(self, work: Work, earned: float) -> Pending | None:
        """What it waits for, if it could then earn more than `earned`."""
        pending = self._share(work).pending
        return (
            pending
            if pending and self.ceiling(work.user_id, work.problem, work.created_at) > earned
            else None
        )

    def ceiling(self, user_id: int, problem: str, submitted_at: datetime) -> float:
        """The most that a submission made then can earn."""
        share = 0 if self._is_closed(user_id, submitted_at) else 1
        return self._points(problem, share, self._days_late(user_id, submitted_at))

    @cached_property
    def _full_points(self) -> dict[str, float]:
        return {task.problem: task.points for task in self.assignment.tasks}

    def _is_closed(self, user_id: int, submitted_at: datetime) -> bool:
        closes_at = self.closes_at(user_id)
        return closes_at is not None and submitted_at > closes_at

    def _days_late(self, user_id: int, submitted_at: datetime) -> int:
        return days_late(submitted_at, self.due_at(user_id), self.time_zone)

    def _points(self, problem: str, share: float, late: int) -> float:
        kept = max(0, 1 - late * self.assignment.late_percent / 100)
        return round(self._full_points[problem] * share * kept, 2)

    def _share(self, work: Work) -> _Share:
        if self.barred(work) or work.status is Status.CANCELLED:
            return _Share(0)
        if work.verdict is None:
            return _Share(0, pending=Pending.WAITING)
        if work.verdict is Verdict.INTERNAL_ERROR:
            return _Share(0, pending=Pending.UNGRADED)
        if not work.score:
            return _Share(0)
        if work.gpu is None and not self.assignment.interpreter_counts:
            return _Share(0, note="It was graded on the virtual GPU, which earns no credit here.")

        for_speed = self.assignment.speed_percent / 100
        if not for_speed:
            return _Share(work.score)
        if work.score < 1:
            return _Share(work.score * (1 - for_speed), note="Only an accepted submission earns for speed.")
        if not (work.gpu and work.clock and work.median_us and work.ranked):
            return _Share(1 - for_speed, note="It has no ranked time, so it earns nothing for speed.")

        setting = Setting(work.problem, work.problem_version, work.language, work.gpu, work.clock)
        model_us = self.model_times.get(setting)
        if not model_us and work.clock is not Clock.PROFILER:
            note = "The model has no time by the clock that timed this. A regrade gives credit for speed."
            return _Share(1 - for_speed, note=note)
        if not model_us:
            note = f"Credit for speed follows once the model is timed on {work.gpu}."
            return _Share(1 - for_speed, note=note, pending=Pending.UNTIMED)

        ratio = work.median_us / model_us
        return _Share(1 - for_speed + for_speed * min(1, self.assignment.speed_ratio / ratio), ratio)
