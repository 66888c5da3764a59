"""Who teaches and who learns in a course."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Protocol

from pydantic import Field
from sqlalchemy import ColumnElement, Row, delete, func, literal, select, update
from sqlalchemy.orm import Session

from app.courses.errors import CourseError
from grader.frozen import Frozen
from store.access import kept_id, was_for_another_course
from store.clock import shared_now
from store.course_tables import CourseRole, CourseRow, ForeignWorkRow, MemberRow, MergeRow, RemovalRow
from store.models import SubmissionRow, UserRow
from store.spelling import plain
from store.unclaimed import is_unclaimed
from store.upsert import insert_new, upsert, upsert_all
from store.users import User

_KEPT = ("course_id", "user_id", "full_name", "student_id", "joined_at", "shared_at")
"""What outlasts a removal. A role does not, or a removed instructor could return as one by the code."""

_DETAILS = ("full_name", "student_id")
_IS_FOREIGN = was_for_another_course(MemberRow)


class Details(Protocol):
    @property
    def full_name(self) -> str: ...

    @property
    def student_id(self) -> str: ...


class Member(Frozen):
    user_id: int
    account: str
    full_name: str = Field(description="From the roster, and otherwise empty.")
    student_id: str
    role: CourseRole
    invited: bool = Field(description="A roster made the account, and nobody has used it yet.")
    awaits_link: bool = Field(
        description="Another course's link set the password. They see this course once they open its link."
    )
    merged: dict[int, str] = Field(
        default_factory=dict, description="By user id, their other accounts, whose work counts for them."
    )

    def __hash__(self) -> int:
        return self.user_id

    @property
    def user_ids(self) -> tuple[int, ...]:
        return self.user_id, *self.merged

    @property
    def needs_link(self) -> bool:
        return self.invited or self.awaits_link

    @property
    def name(self) -> str:
        return self.full_name or self.account


def enrol(session: Session, course_id: int, user: User, role: CourseRole) -> None:
    """A member's role can rise in this way, but not fall."""
    bring_back(session, course_id, [user.id])

    key = {"course_id": course_id, "user_id": user.id}
    is_raised = (MemberRow.role == CourseRole.LEARNER) | literal(role == CourseRole.INSTRUCTOR)
    upsert(session, MemberRow, key, {"role": role}, only_if=is_raised)

    if role is not CourseRole.LEARNER:
        is_theirs = (MergeRow.user_id == user.id) | (MergeRow.kept_id == user.id)
        session.execute(delete(MergeRow).where(MergeRow.course_id == course_id, is_theirs))


def bring_back(session: Session, course_id: int, user_ids: Collection[int]) -> None:
    """Those who were removed are learners again, merged as before. Every way of enrolling starts here."""
    lock(session, course_id)
    is_away = (RemovalRow.course_id == course_id) & RemovalRow.returned_at.is_(None)
    line = func.coalesce(RemovalRow.kept_id, RemovalRow.user_id)
    lines = session.scalars(select(line).where(is_away, RemovalRow.user_id.in_(user_ids))).all()

    returning = update(RemovalRow).where(is_away, line.in_(lines)).values(returned_at=shared_now(session))
    rows = session.scalars(returning.returning(RemovalRow)).all()
    session.add_all(
        MemberRow(role=CourseRole.LEARNER, **{name: getattr(row, name) for name in _KEPT}) for row in rows
    )
    session.flush()

    returned = {row.user_id for row in rows}
    merged = (row for row in rows if row.kept_id in returned)
    session.add_all(MergeRow(course_id=course_id, user_id=row.user_id, kept_id=row.kept_id) for row in merged)
    session.flush()


def enrol_listed(session: Session, course_id: int, people: Mapping[int, Details]) -> None:
    """By user id, once they are brought back. What a list leaves empty is kept, and so is a member's role."""
    own = select(MemberRow.user_id, MemberRow.full_name, MemberRow.student_id).filter_by(course_id=course_id)
    present = {row.user_id: row for row in session.execute(own)}
    rows = [
        {"course_id": course_id, "user_id": user_id, "role": CourseRole.LEARNER}
        | {name: getattr(person, name) or getattr(present.get(user_id), name, "") for name in _DETAILS}
        for user_id, person in people.items()
    ]
    upsert_all(session, MemberRow, rows, changing=_DETAILS)


def share_earlier_work(session: Session, course_id: int, learner: User) -> None:
    """Only ever at the learner's own request.

    What stays another course's is settled now, or that course's staff could move the grades here.
    """
    own = update(MemberRow).filter_by(course_id=course_id, user_id=learner.id, shared_at=None)
    if session.scalar(own.values(shared_at=shared_now(session)).returning(MemberRow.user_id)) is None:
        return

    foreign = (
        select(SubmissionRow.number, MemberRow.course_id)
        .join(MemberRow, MemberRow.user_id == SubmissionRow.user_id)
        .where(MemberRow.course_id == course_id, MemberRow.user_id == learner.id, _IS_FOREIGN)
    )
    insert_new(session, ForeignWorkRow, ("submission_number", "course_id"), foreign)


def confirm(session: Session, course_id: int, user: User) -> None:
    """They have shown a secret of this course: its link for them, or its code."""
    session.execute(
        update(MemberRow).filter_by(course_id=course_id, user_id=user.id).values(awaits_link=False)
    )


def fill_in(session: Session, course_id: int, user_id: int, details: Details) -> None:
    """What an instructor or a roster has given stays."""
    own = update(MemberRow).filter_by(course_id=course_id, user_id=user_id)
    session.execute(own.filter_by(full_name="").values(full_name=details.full_name))
    session.execute(own.filter_by(student_id="").values(student_id=details.student_id))


def count_awaited_links(session: Session, user: User) -> int:
    awaited = select(func.count()).select_from(MemberRow).filter_by(user_id=user.id, awaits_link=True)
    return session.scalars(awaited).one()


def add_staff(session: Session, course_id: int, user: User | None, role: CourseRole) -> None:
    if role is CourseRole.INSTRUCTOR:
        if user is None or not user.is_staff:
            raise CourseError("No instructor has this account name. An admin can give an account that role.")
        enrol(session, course_id, user, role)
        confirm(session, course_id, user)
    else:
        enrol(session, course_id, _assistant(session, course_id, user), role)


def remove(session: Session, course_id: int, member: Member, remover: User) -> None:
    """Their submissions and extensions stay, so enrolling them again brings their grades back."""
    if member.user_id == remover.id:
        raise CourseError("Only another instructor can remove you, so that the course is never without one.")

    lock(session, course_id)
    removed = delete(MemberRow).filter_by(course_id=course_id).where(MemberRow.user_id.in_(member.user_ids))
    returning = removed.returning(*(getattr(MemberRow, name) for name in _KEPT))
    for kept in session.execute(returning).mappings().all():
        merged_into = member.user_id if kept["user_id"] in member.merged else None
        session.add(RemovalRow(removed_at=shared_now(session), kept_id=merged_into, **kept))


def count_learners(session: Session, course_id: int) -> int:
    learners = select(func.count()).select_from(MemberRow).where(_is_listed())
    return session.scalars(learners.filter_by(course_id=course_id, role=CourseRole.LEARNER)).one()


def of_course(session: Session, course_id: int, role: CourseRole | None = None) -> list[Member]:
    """By name. An account that is merged into another is listed only as a part of that one."""
    found = (member for member in _members(session, course_id) if role in (None, member.role))
    return sorted(found, key=lambda member: (plain(member.name), member.user_id))


def by_user_id(session: Session, course_id: int) -> dict[int, Member]:
    """Under each of their accounts."""
    return {user_id: member for member in of_course(session, course_id) for user_id in member.user_ids}


def user_ids(people: Iterable[Member]) -> list[int]:
    return [user_id for member in people for user_id in member.user_ids]


def find(session: Session, course_id: int, user_id: int) -> Member | None:
    """By any of their accounts."""
    return next(iter(_members(session, course_id, user_id)), None)


def lock(session: Session, course_id: int) -> None:
    """Or someone who joins just as they are removed could be both a member and away."""
    session.execute(update(CourseRow).filter_by(id=course_id).values(name=CourseRow.name))


def _assistant(session: Session, course_id: int, user: User | None) -> User:
    if user is None:
        raise CourseError("No account has this name. They can sign up, or an admin can add them.")
    if session.scalar(select(is_unclaimed()).where(UserRow.id == user.id)):
        # Any instructor can get a link to such an account.
        raise CourseError(f"{user.name} must first use their link and choose a password.")
    if (member := find(session, course_id, user.id)) and member.role is CourseRole.INSTRUCTOR:
        raise CourseError(f"{user.name} is an instructor of this course.")
    return user


def _is_listed() -> ColumnElement[bool]:
    return kept_id(MemberRow.course_id, MemberRow.user_id) == MemberRow.user_id


def _members(session: Session, course_id: int, user_id: int | None = None) -> list[Member]:
    query = (
        select(
            MemberRow.user_id,
            UserRow.name.label("account"),
            MemberRow.full_name,
            MemberRow.student_id,
            MemberRow.role,
            is_unclaimed().label("invited"),
            MemberRow.awaits_link,
        )
        .join_from(MemberRow, UserRow)
        .where(MemberRow.course_id == course_id, _is_listed())
    )
    if user_id is not None:
        query = query.where(MemberRow.user_id == kept_id(course_id, literal(user_id)))

    others = defaultdict(list)
    merges = (
        select(MergeRow.kept_id, UserRow.id, UserRow.name, MemberRow.full_name, MemberRow.student_id)
        .join(UserRow, UserRow.id == MergeRow.user_id)
        .join(MemberRow, (MemberRow.course_id == course_id) & (MemberRow.user_id == MergeRow.user_id))
        .where(MergeRow.course_id == course_id)
    )
    for other in session.execute(merges.order_by(UserRow.id)):
        others[other.kept_id].append(other)
    return [_joined(row._asdict(), others[row.user_id]) for row in session.execute(query)]


def _joined(own: dict[str, Any], others: Sequence[Row[*tuple[Any, ...]]]) -> Member:
    """A detail that it lacks is only borrowed, so that it leaves with the account that has it."""
    for other in others:
        own |= {name: own[name] or getattr(other, name) for name in _DETAILS}
    return Member(**own, merged={other.id: other.name for other in others})
