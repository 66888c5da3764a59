"""Correcting a member's details, and merging a learner who is in a course under two accounts.

An instructor can enrol any account, so a merge moves nothing from one to the other. It only says, within the
course, whose line of the gradebook an account's work goes to. So it can also be undone.
"""

from pydantic import Field
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from app.courses import assignments, members
from app.courses.errors import CourseError, StaleError
from app.courses.fields import OneLine
from app.courses.members import Member
from app.courses.roster_rows import MAX_FULL_NAME_LENGTH, MAX_STUDENT_ID_LENGTH
from grader.frozen import Frozen
from store import users
from store.course_tables import CourseRole, MemberRow, MergeRow
from store.upsert import upsert
from store.users import User


class MemberChange(Frozen):
    """What is left out stays as it is."""

    full_name: OneLine | None = Field(None, max_length=MAX_FULL_NAME_LENGTH)
    student_id: OneLine | None = Field(None, max_length=MAX_STUDENT_ID_LENGTH)
    role: CourseRole | None = None


def locked(session: Session, course_id: int, member: Member) -> Member:
    """As they are now. Other changes to the course's members wait for this transaction."""
    members.lock(session, course_id)
    present = members.find(session, course_id, member.user_id)
    if present is None or present.user_id != member.user_id:
        raise StaleError(f"{member.name} has been removed or merged meanwhile. Nothing was changed.")
    return present


def change(session: Session, course_id: int, member: Member, wanted: MemberChange, changer: User) -> Member:
    member = locked(session, course_id, member)
    own_row = update(MemberRow).filter_by(course_id=course_id, user_id=member.user_id)

    # A form sends back the details that are only borrowed too.
    given = wanted.model_dump(exclude={"role"}, exclude_none=True)
    if details := {name: value for name, value in given.items() if value != getattr(member, name)}:
        session.execute(own_row.values(details))

    if wanted.role not in (None, member.role):
        if member.user_id == changer.id:
            raise CourseError("Only another instructor can change your role.")
        session.execute(own_row.values(role=CourseRole.LEARNER))
        if wanted.role is not CourseRole.LEARNER:
            members.add_staff(session, course_id, users.get(session, member.user_id), wanted.role)
    return locked(session, course_id, member)


def merge(session: Session, course_id: int, kept: Member, duplicate_id: int) -> Member:
    """`kept` takes the later of two extensions. It is safe to repeat."""
    kept = locked(session, course_id, kept)
    duplicate = members.find(session, course_id, duplicate_id)
    if duplicate is None or duplicate_id == kept.user_id:
        raise CourseError("Choose another of the course's learners.")
    if duplicate == kept:
        return kept
    if duplicate.user_id != duplicate_id:
        raise CourseError(f"That account is already merged into {duplicate.name}.")
    if {kept.role, duplicate.role} != {CourseRole.LEARNER}:
        raise CourseError("Only learners can be merged.")

    for user_id in duplicate.user_ids:
        upsert(session, MergeRow, {"course_id": course_id, "user_id": user_id}, {"kept_id": kept.user_id})

    assignments.share_extensions(session, course_id, duplicate_id, kept.user_id)
    return locked(session, course_id, kept)


def separate(session: Session, course_id: int, kept: Member) -> None:
    """Each account has its own line again, with its own work."""
    session.execute(delete(MergeRow).filter_by(course_id=course_id, kept_id=kept.user_id))
