"""Who teaches and who learns in a course."""

from pydantic import Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.courses.errors import CourseError
from grader.frozen import Frozen
from store.course_tables import CourseRole, InvitationRow, MemberRow
from store.models import UserRow
from store.upsert import upsert
from store.users import User


class Member(Frozen):
    user_id: int
    account: str
    full_name: str = Field(description="From the roster, and otherwise empty.")
    student_id: str
    role: CourseRole
    invited: bool = Field(description="This course's roster made the account, which has no password yet.")

    @property
    def name(self) -> str:
        return self.full_name or self.account


def enrol(session: Session, course_id: int, user: User, role: CourseRole) -> None:
    """A learner can become an instructor in this way, but not the reverse."""
    key = {"course_id": course_id, "user_id": user.id}
    upsert(session, MemberRow, key, {"role": role}, only_if=MemberRow.role == CourseRole.LEARNER)


def add_instructor(session: Session, course_id: int, user: User | None) -> None:
    if user is None or not user.is_staff:
        raise CourseError("No instructor has this account name. An admin can give an account that role.")
    enrol(session, course_id, user, CourseRole.INSTRUCTOR)


def remove(session: Session, course_id: int, member: Member, remover: User) -> None:
    """Their submissions and extensions stay, so enrolling them again brings their grades back."""
    if member.user_id == remover.id:
        raise CourseError("Only another instructor can remove you, so that the course is never without one.")

    session.execute(delete(MemberRow).filter_by(course_id=course_id, user_id=member.user_id))


def of_course(session: Session, course_id: int, role: CourseRole | None = None) -> list[Member]:
    """By name."""
    found = (member for member in _members(session, course_id) if role in (None, member.role))
    return sorted(found, key=lambda member: (member.name.casefold(), member.user_id))


def find(session: Session, course_id: int, user_id: int) -> Member | None:
    return next(iter(_members(session, course_id, user_id)), None)


def _members(session: Session, course_id: int, user_id: int | None = None) -> list[Member]:
    is_invited = (InvitationRow.user_id == UserRow.id) & (InvitationRow.course_id == course_id)
    query = (
        select(
            MemberRow.user_id,
            UserRow.name.label("account"),
            MemberRow.full_name,
            MemberRow.student_id,
            MemberRow.role,
            (InvitationRow.user_id.is_not(None) & UserRow.password_hash.is_(None)).label("invited"),
        )
        .join_from(MemberRow, UserRow)
        .outerjoin(InvitationRow, is_invited)
        .where(MemberRow.course_id == course_id)
    )
    if user_id is not None:
        query = query.where(MemberRow.user_id == user_id)
    return [Member(**row) for row in session.execute(query).mappings()]
