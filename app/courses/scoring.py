"""What one submission earns."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import Field

from app.courses.assignments import Assignment
from app.courses.times import days_late
from grader.frozen import Frozen
from grader.languages import Language
from grader.results import Verdict
from store.model_times import Setting
from store.models import SubmissionRow


class Work(NamedTuple):
    """What scoring needs of a submission. The fields are named as its columns are."""

    id: str
    user_id: int
    problem: str
    language: Language
    created_at: datetime
    problem_version: str
    verdict: Verdict | None
    gpu: str | None
    median_us: float | None
    ranked: bool


def work_columns(outcome: type[SubmissionRow] = SubmissionRow) -> list[Any]:
    """`outcome` is the row whose result is taken, if that is not the submission's own."""
    start = Work._fields.index("problem_version")
    return [
        getattr(outcome if place >= start else SubmissionRow, name) for place, name in enumerate(Work._fields)
    ]


class Score(Frozen):
    submission_id: str
    submitted_at: datetime
    verdict: Verdict | None
    points: float
    days_late: int
    time_ratio: float | None = Field(description="Its time over the model's, if speed earns credit.")
    note: str | None = Field(description="Why an accepted submission earns less than it might seem to.")


@dataclass(frozen=True)
class Scorer:
    assignment: Assignment
    time_zone: str
    extensions: Mapping[int, datetime]
    model_times: Mapping[Setting, float]

    def due_at(self, user_id: int) -> datetime:
        return self.extensions.get(user_id, self.assignment.due_at)

    def score(self, work: Work) -> Score:
        late = days_late(work.created_at, self.due_at(work.user_id), self.time_zone)
        share, ratio, note = self._share(work)
        points = next(task.points for task in self.assignment.tasks if task.problem == work.problem)
        return Score(
            submission_id=work.id,
            submitted_at=work.created_at,
            verdict=work.verdict,
            points=round(points * share * max(0, 1 - late * self.assignment.late_percent / 100), 2),
            days_late=late,
            time_ratio=None if ratio is None else round(ratio, 3),
            note=note,
        )

    def _share(self, work: Work) -> tuple[float, float | None, str | None]:
        """Of the points, before any penalty, with the time's ratio and a note."""
        if work.verdict is not Verdict.ACCEPTED:
            return 0, None, None
        if work.gpu is None and not self.assignment.interpreter_counts:
            return 0, None, "It was graded without a GPU, which earns no credit here."

        for_speed = self.assignment.speed_percent / 100
        if not for_speed:
            return 1, None, None
        if not (work.gpu and work.median_us and work.ranked):
            return 1 - for_speed, None, "It has no ranked time, so it earns nothing for speed."

        model_us = self.model_times.get(Setting(work.problem, work.problem_version, work.language, work.gpu))
        if not model_us:
            return 1 - for_speed, None, f"Credit for speed follows once the model is timed on {work.gpu}."

        ratio = work.median_us / model_us
        return 1 - for_speed + for_speed * min(1, self.assignment.speed_ratio / ratio), ratio, None


def best(scores: list[Score]) -> Score | None:
    """Of equal ones, the earliest."""
    return min(scores, key=lambda score: (-score.points, score.submitted_at), default=None)
