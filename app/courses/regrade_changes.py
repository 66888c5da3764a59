"""What a regrade would change, or has changed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from pydantic import Field
from sqlalchemy.orm import Session, aliased

from app.courses import adjustments, gradebook, members
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.members import Member
from app.courses.regrades import Regrade, Stage
from app.courses.scoring import HAS_A_SCORE, Scorer, Work, select_work
from grader.frozen import Frozen
from grader.results import Verdict
from store import model_times
from store.course_tables import RegradeItemRow
from store.models import SubmissionRow


class VerdictChange(Frozen):
    learner: Member
    submission_id: str
    submitted_at: datetime
    before: Verdict
    after: Verdict
    failing_case: str | None


class GradeChange(Frozen):
    learner: Member
    before: float
    after: float


class Changes(Frozen):
    regrade: Regrade
    verdicts: tuple[VerdictChange, ...] = Field(description="So far, while it runs.")
    grades: tuple[GradeChange, ...] = Field(
        description="For this problem. One that is set by hand does not change."
    )


def changes(session: Session, course: Course, assignment: Assignment, regrade: Regrade) -> Changes:
    belongs = gradebook.counted(course, assignment) & (SubmissionRow.problem == regrade.problem)
    learners = {member.user_id: member for member in members.of_course(session, course.id)}

    copy = aliased(SubmissionRow)
    regraded = session.execute(
        select_work(course.id, assignment.id, copy)
        .add_columns(RegradeItemRow.earlier_verdict, copy.failing_case)
        .join(RegradeItemRow, SubmissionRow.number == RegradeItemRow.submission_number)
        .join(copy, copy.number == RegradeItemRow.copy_number)
        .where(belongs, RegradeItemRow.regrade_id == regrade.id, copy.verdict != Verdict.INTERNAL_ERROR)
        .order_by(SubmissionRow.number)
    ).all()

    verdicts = tuple(
        VerdictChange(
            learner=learners[row.user_id],
            submission_id=row.id,
            submitted_at=row.created_at,
            before=row.earlier_verdict,
            after=row.verdict,
            failing_case=row.failing_case,
        )
        for row in regraded
        if row.verdict != row.earlier_verdict
    )
    if regrade.stage is Stage.APPLIED:
        recorded = (
            GradeChange(learner=learners[each.user_id], before=each.points_before, after=each.points_after)
            for each in adjustments.history(session, assignment)
            if each.regrade_id == regrade.id and each.user_id in learners
        )
        return Changes(regrade=regrade, verdicts=verdicts, grades=tuple(recorded))

    scored = select_work(course.id, assignment.id).where(belongs, HAS_A_SCORE)
    now = {row.id: Work(*row) for row in session.execute(scored)}
    then = now | {row.id: Work(*row[: len(Work._fields)]) for row in regraded}

    scoring = gradebook.scorer(session, course, assignment)
    rescoring = replace(scoring, model_times=model_times.known(session, [regrade.problem]))
    before, after = _points(scoring, now.values()), _points(rescoring, then.values())
    grades = tuple(
        GradeChange(learner=learner, before=before[user_id], after=after[user_id])
        for user_id, learner in learners.items()
        if before[user_id] != after[user_id] and (user_id, regrade.problem) not in scoring.overrides
    )
    return Changes(regrade=regrade, verdicts=verdicts, grades=grades)


def _points(scoring: Scorer, works: Iterable[Work]) -> dict[int, float]:
    points: dict[int, float] = defaultdict(float)
    for work in works:
        points[work.user_id] = max(points[work.user_id], scoring.score(work).points)
    return points
