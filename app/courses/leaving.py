"""Removing an account, which a course may have merged with one that stays."""

from sqlalchemy import delete, or_, select, update
from sqlalchemy.orm import Session

from app.courses import assignments, courses, gradebook, members
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.gradebook import Line
from store import moderation
from store.clock import shared_now
from store.course_tables import Action, AdjustmentRow, CourseRole, MergeRow
from store.database import Database
from store.users import User

_COMMENT = "Kept as it was when a merged account was removed."


def remove_account(database: Database, user: User) -> None:
    """A merged learner's grade that they can no longer improve is kept, as one set by hand."""
    with database.transaction() as session:
        lines = _leave_merges(session, user.id)
        moderation.remove(session, user)
        for line in lines:
            _restore(session, *line)
    database.empty_log()


def _leave_merges(session: Session, user_id: int) -> list[tuple[Course, Assignment, Line, int]]:
    """Returns each line as it was, with the id of the account that stays."""
    is_theirs = or_(MergeRow.user_id == user_id, MergeRow.kept_id == user_id)
    course_ids = select(MergeRow.course_id).where(is_theirs).distinct().order_by(MergeRow.course_id)

    earlier = []
    for course_id in session.scalars(course_ids).all():
        members.lock(session, course_id)
        course, learner = courses.whole(session, course_id), members.find(session, course_id, user_id)
        if learner is None or not learner.merged:
            continue

        heir_id = next(each for each in learner.user_ids if each != user_id)
        for assignment in assignments.of_course(session, course):
            (line,) = gradebook.sheet(session, course, assignment, [learner]).lines
            earlier.append((course, assignment, line, heir_id))
        if learner.user_id == user_id:
            pass_line_on(session, course_id, user_id, heir_id)
    return earlier


def pass_line_on(session: Session, course_id: int, leaver_id: int, heir_id: int) -> None:
    """The heir, who is a member, takes the leaver's extensions and the accounts that are merged into it."""
    session.execute(delete(MergeRow).filter_by(course_id=course_id, user_id=heir_id, kept_id=leaver_id))
    heir = members.find(session, course_id, heir_id)
    if heir is None or heir.role is not CourseRole.LEARNER:
        return

    assignments.share_extensions(session, course_id, leaver_id, heir.user_id)
    merged = update(MergeRow).filter_by(course_id=course_id, kept_id=leaver_id)
    session.execute(merged.values(kept_id=heir.user_id))


def _restore(session: Session, course: Course, assignment: Assignment, earlier: Line, heir_id: int) -> None:
    heir, now = members.find(session, course.id, heir_id), shared_now(session)
    assert heir is not None
    (line,) = gradebook.sheet(session, course, assignment, [heir]).lines
    scoring = gradebook.scorer(session, course, assignment, [heir])

    for before, after in zip(earlier.cells, line.cells, strict=True):
        is_open = not course.archived_at and after.attempts_left != 0
        can_rise = is_open and scoring.ceiling(heir.user_id, before.problem, now) > before.points
        is_same = before.grade == after.grade and bool(before.override) == bool(after.override)
        if is_same or (can_rise and not before.override and not after.override):
            continue

        row = AdjustmentRow(
            assignment_id=assignment.id,
            user_id=heir.user_id,
            problem=before.problem,
            action=Action.EXCUSED if before.excused else Action.SET,
            points_before=before.grade,
            points_after=before.grade,
            comment=_COMMENT,
            made_at=now,
        )
        session.add(row)
