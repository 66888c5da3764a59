"""Submissions to an assignment's problems that were made before it opened, or outside its course."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from sqlalchemy import func, literal, or_, select
from sqlalchemy.orm import Session, aliased

from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.members import Member, user_ids
from grader.results import Mode, Verdict
from store import outcomes
from store.access import is_handed_in, is_withheld, kept_id
from store.clock import shared_now
from store.course_tables import AssignmentRow, CourseRole, CourseRow, MemberRow, MergeRow, OutcomeRow, TaskRow
from store.models import Status, SubmissionRow

# Building these takes longer than running them.
_IS_HANDED_IN, _IS_WITHHELD = is_handed_in(MemberRow), is_withheld(MemberRow)


class Uncounted(StrEnum):
    """Why an accepted submission is no part of an assignment."""

    WITHHELD = "withheld"
    ELSEWHERE = "elsewhere"
    TOO_EARLY = "too_early"


def uncounted(session: Session, user_id: int) -> dict[tuple[int, str], Uncounted]:
    """By the id of an assignment that has opened, what the learner has solved, but not for it."""
    is_since_opening = SubmissionRow.created_at >= AssignmentRow.opens_at
    is_own = MemberRow.user_id == user_id
    others = [
        (MemberRow.course_id == course_id) & (MemberRow.user_id == other_id)
        for course_id, other_id in _merged_with(session, user_id)
    ]

    rows = session.execute(
        select(
            AssignmentRow.id,
            TaskRow.problem,
            func.count().filter(is_since_opening & _IS_WITHHELD),
            func.count().filter(is_since_opening),
        )
        .join_from(MemberRow, AssignmentRow, AssignmentRow.course_id == MemberRow.course_id)
        .join(CourseRow, (CourseRow.id == MemberRow.course_id) & CourseRow.archived_at.is_(None))
        .join(TaskRow, TaskRow.assignment_id == AssignmentRow.id)
        .join(
            SubmissionRow,
            (SubmissionRow.user_id == MemberRow.user_id) & (SubmissionRow.problem == TaskRow.problem),
        )
        .outerjoin(OutcomeRow, outcomes.holds_for(AssignmentRow.id))
        .where(or_(is_own, *others), MemberRow.role == CourseRole.LEARNER)
        .where(SubmissionRow.mode == Mode.SUBMIT, outcomes.column("verdict") == Verdict.ACCEPTED)
        .where(AssignmentRow.opens_at <= shared_now(session))
        .group_by(AssignmentRow.id, TaskRow.problem)
        .having(func.count().filter(is_since_opening & _IS_HANDED_IN) == 0, func.count().filter(is_own) > 0)
    )
    return {
        (assignment_id, problem): (
            Uncounted.WITHHELD if held_back else Uncounted.ELSEWHERE if since_opening else Uncounted.TOO_EARLY
        )
        for assignment_id, problem, held_back, since_opening in rows
    }


def _merged_with(session: Session, user_id: int) -> set[tuple[int, int]]:
    """The ids of each course and account that shares a line of the gradebook with this one."""
    merge = aliased(MergeRow)
    on_its_line = select(merge).where(merge.kept_id == kept_id(merge.course_id, literal(user_id)))
    return {
        (row.course_id, each) for row in session.scalars(on_its_line) for each in (row.user_id, row.kept_id)
    }


def withheld(
    session: Session, course: Course, assignment: Assignment, learners: Sequence[Member]
) -> dict[tuple[int, str], datetime]:
    """By user id and problem, when they made the first submission that they could still hand in."""
    key = (kept_id(course.id), SubmissionRow.problem)
    rows = session.execute(
        select(*key, func.min(SubmissionRow.created_at))
        .join(MemberRow, MemberRow.user_id == SubmissionRow.user_id)
        .where(MemberRow.course_id == course.id, MemberRow.user_id.in_(user_ids(learners)))
        .where(
            SubmissionRow.problem.in_(assignment.problems), SubmissionRow.created_at >= assignment.opens_at
        )
        .where(SubmissionRow.mode == Mode.SUBMIT, SubmissionRow.status != Status.CANCELLED)
        .where(_IS_WITHHELD)
        .group_by(*key)
    )
    return {(user_id, problem): first for user_id, problem, first in rows}
