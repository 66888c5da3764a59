"""What a learner owes their courses, for the catalogue and a problem's page to show."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.courses import assignments, courses, earlier_work, gradebook, members
from app.courses.earlier_work import Uncounted
from grader.frozen import Frozen
from store import history
from store.access import kept_id
from store.clock import shared_now
from store.course_tables import AssignmentRow, CourseRole, CourseRow, ExtensionRow, MemberRow, TaskRow
from store.history import Progress
from store.users import User


class Homework(Frozen):
    """A problem, as one assignment sets it for one learner."""

    course_id: int
    time_zone: str
    assignment_id: int
    title: str
    due_at: datetime
    points: float
    attempts_left: int | None
    uncounted: Uncounted | None
    """If they have solved it, but not for this assignment."""


def progress(session: Session, user: User) -> dict[str, Progress]:
    """As pages show it: a problem is not solved while an assignment still needs a solution of it."""
    owed = {problem: Progress.TRIED for _, problem in earlier_work.uncounted(session, user.id)}
    return history.progress(session, user) | owed


def of_problem(session: Session, learner: User, problem: str) -> list[Homework]:
    """From the assignments that have opened, by the learner's own deadline."""
    kept = kept_id(MemberRow.course_id, MemberRow.user_id)
    is_theirs = (ExtensionRow.assignment_id == AssignmentRow.id) & (ExtensionRow.user_id == kept)
    rows = session.execute(
        select(AssignmentRow, CourseRow.time_zone, TaskRow.points, ExtensionRow.due_at)
        .join_from(TaskRow, AssignmentRow)
        .join(CourseRow, CourseRow.id == AssignmentRow.course_id)
        .join(MemberRow, MemberRow.course_id == CourseRow.id)
        .outerjoin(ExtensionRow, is_theirs)
        .where(MemberRow.user_id == learner.id, MemberRow.role == CourseRole.LEARNER, ~MemberRow.awaits_link)
        .where(CourseRow.archived_at.is_(None))
        .where(TaskRow.problem == problem, AssignmentRow.opens_at <= shared_now(session))
    ).all()

    uncounted = earlier_work.uncounted(session, learner.id) if rows else {}
    found = (
        Homework(
            course_id=assignment.course_id,
            time_zone=time_zone,
            assignment_id=assignment.id,
            title=assignment.title,
            due_at=max(assignment.due_at, extension or assignment.due_at),
            points=points,
            attempts_left=_attempts_left(session, learner, assignment, problem),
            uncounted=uncounted.get((assignment.id, problem)),
        )
        for assignment, time_zone, points, extension in rows
    )
    return sorted(found, key=lambda each: (each.due_at, each.assignment_id))


def _attempts_left(session: Session, learner: User, row: AssignmentRow, problem: str) -> int | None:
    course = courses.find(session, row.course_id, learner) if row.max_attempts else None
    assignment = course and assignments.find(session, course, row.id)
    member = course and members.find(session, course.id, learner.id)
    if not (course and assignment and member):
        return None
    return gradebook.scorer(session, course, assignment, [member]).attempts_left(member.user_id, problem)
