"""Courses, as their members see them."""

import re
import secrets
from collections.abc import Collection
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field
from sqlalchemy import Select, select, update
from sqlalchemy.orm import Session

from app.courses import members
from app.courses.errors import CourseError, StaleError
from app.courses.fields import Revision, Title
from app.courses.times import zone_names
from grader.frozen import Frozen
from store.access import staff_roles
from store.course_tables import AssignmentRow, CourseRole, CourseRow, MemberRow
from store.models import Role
from store.users import User

# No two of these look alike. Ten of them are 49 bits, which nobody guesses.
_CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_CODE_LENGTH = 10


def _known_zone(name: str) -> str:
    if name not in zone_names():
        raise ValueError("it must be a time zone's name, such as Europe/Berlin")
    return name


class CourseDraft(Frozen):
    name: Title
    time_zone: Annotated[str, AfterValidator(_known_zone)]
    revision: Revision = None


class Course(Frozen):
    id: int
    name: str
    time_zone: str
    revision: int
    teaching: bool = Field(description="Whether the caller is one of its instructors, or an admin.")
    staff: bool = Field(description="Whether the caller is teaching it, or is one of its assistants.")
    join_code: str | None = Field(description="Only for instructors. Null if joining by a code is off.")
    archived_at: datetime | None = Field(description="Nothing that is submitted from then on counts.")

    @property
    def editable(self) -> bool:
        return self.teaching and not self.archived_at


def refuse_if_archived(course: Course) -> None:
    if course.archived_at:
        raise StaleError("The course is archived, so nothing in it can change. An instructor can restore it.")


def create(session: Session, instructor: User, draft: CourseDraft) -> Course:
    row = CourseRow(name=draft.name, time_zone=draft.time_zone, join_code=_new_code())
    session.add(row)
    session.flush()

    members.enrol(session, row.id, instructor, CourseRole.INSTRUCTOR)
    return _course(row, CourseRole.INSTRUCTOR, instructor)


def change(session: Session, course: Course, draft: CourseDraft) -> Course:
    """A new time zone moves no deadline. It changes only how they are shown and read."""
    locked = update(CourseRow).filter_by(id=course.id).values(name=CourseRow.name)
    row = session.scalars(locked.returning(CourseRow)).one()

    if (draft.name, draft.time_zone) != (row.name, row.time_zone):
        if draft.revision not in (None, row.revision):
            raise StaleError(
                "The course's settings have been changed since you opened them. Nothing was saved."
            )
        if draft.time_zone != row.time_zone:
            _outdate_assignments(session, course)
        row.name, row.time_zone, row.revision = draft.name, draft.time_zone, row.revision + 1

    return course.model_copy(update=draft.model_dump() | {"revision": row.revision})


def _outdate_assignments(session: Session, course: Course) -> None:
    """A form that shows their times in the old zone would move them."""
    its_assignments = update(AssignmentRow).filter_by(course_id=course.id)
    session.execute(its_assignments.values(revision=AssignmentRow.revision + 1))


def set_joining(session: Session, course: Course, is_open: bool) -> str | None:
    """Returns the new code, if there is one. Either way, the old code stops working."""
    code = _new_code() if is_open else None
    session.execute(update(CourseRow).where(CourseRow.id == course.id).values(join_code=code))
    return code


def join(session: Session, user: User, code: str) -> Course:
    """Case, spaces and hyphens in the code do not matter."""
    code = re.sub("[^0-9A-Z]", "", code.upper())
    course_id = session.scalar(select(CourseRow.id).filter_by(join_code=code, archived_at=None))
    if course_id is None:
        raise CourseError("No course has this code. Ask your instructor for the current one.")

    members.enrol(session, course_id, user, CourseRole.LEARNER)
    members.confirm(session, course_id, user)
    members.share_earlier_work(session, course_id, user)
    course = find(session, course_id, user)
    assert course is not None
    return course


def name_behind(session: Session, join_code: str) -> str | None:
    """So that whoever follows a link knows which course they are about to join."""
    if not join_code.isalnum():
        return None
    return session.scalar(select(CourseRow.name).where(CourseRow.join_code == join_code.upper()))


def of_user(session: Session, user: User) -> list[Course]:
    """The newest first. An admin has all."""
    return [_course(*found, user) for found in session.execute(_seen_by(user).order_by(-CourseRow.id))]


def find(session: Session, course_id: int, user: User) -> Course | None:
    """None if there is no such course, and also if the user has no part in it."""
    found = session.execute(_seen_by(user).where(CourseRow.id == course_id)).one_or_none()
    return _course(*found, user) if found else None


def with_learners(session: Session, user_ids: Collection[int]) -> list[Course]:
    """Those in which any of these learn, as a learner sees them."""
    learning = select(MemberRow.course_id).filter_by(role=CourseRole.LEARNER)
    is_theirs = CourseRow.id.in_(learning.where(MemberRow.user_id.in_(user_ids)))
    return [_course(row, None, None) for row in session.scalars(select(CourseRow).where(is_theirs))]


def whole(session: Session, course_id: int) -> Course:
    """As its staff see it, for work that no user has asked for."""
    row = session.get(CourseRow, course_id)
    if row is None:
        raise StaleError("This course has been deleted.")
    return _course(row, None, None).model_copy(update={"staff": True})


def _seen_by(user: User) -> Select[CourseRow, CourseRole]:
    is_member = (
        (MemberRow.course_id == CourseRow.id) & (MemberRow.user_id == user.id) & ~MemberRow.awaits_link
    )
    return select(CourseRow, MemberRow.role).join(MemberRow, is_member, isouter=user.role is Role.ADMIN)


def _course(row: CourseRow, role: CourseRole | None, user: User | None) -> Course:
    is_admin = user is not None and user.role is Role.ADMIN
    teaching = is_admin or (role is CourseRole.INSTRUCTOR and role in staff_roles(user))
    code = row.join_code if teaching else None
    return Course(
        id=row.id,
        name=row.name,
        time_zone=row.time_zone,
        revision=row.revision,
        teaching=teaching,
        staff=teaching or role in staff_roles(user),
        join_code=code,
        archived_at=row.archived_at,
    )


def _new_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
