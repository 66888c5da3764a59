"""From one term to the next: copying a course or an assignment, and archiving and deleting a course."""

from datetime import datetime
from typing import Annotated

from pydantic import Field
from sqlalchemy import ColumnElement, delete, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from app.courses import assignments, courses
from app.courses.assignments import Assignment, AssignmentDraft
from app.courses.courses import Course, CourseDraft
from app.courses.errors import CourseError
from app.courses.fields import Title
from app.courses.times import shifted
from grader.frozen import Frozen
from store import regrade_copies
from store.clock import shared_now
from store.course_tables import AssignmentRow, CourseRow, InvitationRow, MemberRow, RemovalRow
from store.models import UserRow
from store.unclaimed import awaits_owner
from store.users import User

Shift = Annotated[
    int, Field(ge=-73_000, le=73_000, description="Each date moves by this many days, and keeps its hour.")
]


class CourseCopy(Frozen):
    name: Title
    shift_days: Shift


class AssignmentCopy(Frozen):
    shift_days: Shift
    title: Title | None = Field(None, description="By default, the original's.")
    course_id: int | None = Field(None, ge=1, lt=2**31, description="By default, the original's.")


def copy_course(session: Session, course: Course, instructor: User, wanted: CourseCopy) -> Course:
    """With its assignments, and with nobody in it but `instructor`."""
    copy = courses.create(session, instructor, CourseDraft(name=wanted.name, time_zone=course.time_zone))
    for assignment in assignments.of_course(session, course):
        _copy(session, course, assignment, copy, wanted.shift_days)
    return copy


def copy_assignment(
    session: Session, course: Course, assignment: Assignment, instructor: User, wanted: AssignmentCopy
) -> tuple[Course, Assignment]:
    target = courses.find(session, wanted.course_id or course.id, instructor)
    if target is None or not target.teaching:
        raise CourseError("You teach no course with this id.")
    courses.refuse_if_archived(target)

    renamed = assignment.model_copy(update={"title": wanted.title or assignment.title})
    return target, _copy(session, course, renamed, target, wanted.shift_days)


def archive(session: Session, course: Course) -> None:
    """It takes no more work, members or changes. Archiving it again does not move that moment."""
    archived = update(CourseRow).filter_by(id=course.id, archived_at=None)
    session.execute(archived.values(archived_at=shared_now(session), join_code=None))


def restore(session: Session, course: Course) -> None:
    session.execute(update(CourseRow).filter_by(id=course.id).values(archived_at=None))


def remove(session: Session, course: Course) -> None:
    """The submissions stay, and so do the accounts, but for those that only its roster knew."""
    unused = session.scalars(select(UserRow.id).where(awaits_owner(), _is_known_only_to(course))).all()

    removed = delete(CourseRow).where(CourseRow.id == course.id, CourseRow.archived_at.is_not(None))
    if session.scalar(removed.returning(CourseRow.id)) is None:
        raise CourseError("Only an archived course can be deleted. Archive it first.")

    session.execute(delete(UserRow).where(UserRow.id.in_(unused), UserRow.password_hash.is_(None)))
    regrade_copies.free_discarded(session)


def _is_known_only_to(course: Course) -> ColumnElement[bool]:
    """Without its link, such an account could never be claimed, and its name would stay taken."""
    places = (aliased(InvitationRow), aliased(MemberRow), aliased(RemovalRow))
    return ~or_(*(exists().where(row.user_id == UserRow.id, row.course_id != course.id) for row in places))


def _copy(session: Session, course: Course, assignment: Assignment, target: Course, days: int) -> Assignment:
    """Of the assignment as it was set. Extensions, grades and regrades are its learners'."""
    fields = {
        name: shifted(value, days, course.time_zone, target.time_zone)
        if isinstance(value, datetime)
        else value
        for name, value in assignment
        if name in AssignmentDraft.model_fields
    }
    copy = assignments.save(session, target, AssignmentDraft(**fields), assignment.problems)

    key = func.coalesce(AssignmentRow.origin_id, AssignmentRow.id)
    origin = session.scalar(select(key).where(AssignmentRow.id == assignment.id))
    if origin not in session.scalars(select(key).where(AssignmentRow.course_id == target.id)).all():
        session.execute(update(AssignmentRow).filter_by(id=copy.id).values(origin_id=origin))
    return copy
