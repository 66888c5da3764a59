"""One-time links with which the accounts that a roster made get their first password.

A link is a key to its account. So it works only while the account is unclaimed, as `store.unclaimed`
defines. Each course that lists the account has a link of its own, and the first to be used sets the password.

Any instructor can list any name, and could use the link themselves. So a link opens only its own course. The
account sees each of the others once it opens that one's link too. Links are stored as hashes.
"""

from collections.abc import Callable, Iterable
from datetime import timedelta

from pydantic import Field
from sqlalchemy import Select, delete, select, update
from sqlalchemy.orm import Session

from app.accounts import digest, new_secret
from app.courses import members
from app.courses.errors import CourseError
from app.courses.members import Member
from grader.frozen import Frozen
from store import users
from store.columns import now
from store.course_tables import InvitationRow, MemberRow
from store.models import UserRow
from store.unclaimed import is_unclaimed
from store.upsert import upsert_all
from store.users import User

LIFETIME = timedelta(days=30)
SPENT = "This link has been used or has expired. Sign in, or ask your instructor for a new one."


class Invitation(Frozen):
    account: str
    full_name: str
    path: str = Field(description="The link, without the server's address.")


TokenMaker = Callable[[Member], str]


def random_token(_member: Member) -> str:
    return new_secret()


def issue(
    session: Session, course_id: int, invitees: Iterable[Member], token_for: TokenMaker = random_token
) -> list[Invitation]:
    tokens = {member: token_for(member) for member in invitees}
    link = {"course_id": course_id, "expires_at": now() + LIFETIME}
    rows = [
        link | {"user_id": member.user_id, "secret_hash": digest(token)} for member, token in tokens.items()
    ]
    upsert_all(session, InvitationRow, rows, changing=("secret_hash", "expires_at"))
    return [_invitation(member, token) for member, token in tokens.items()]


def reissue(
    session: Session, course_id: int, only: Member | None = None, token_for: TokenMaker = random_token
) -> list[Invitation]:
    """New links for those who have not used theirs. This course's old ones stop working."""
    candidates = [only] if only else members.of_course(session, course_id)
    return issue(session, course_id, (member for member in candidates if member.needs_link), token_for)


def hashes(session: Session, course_id: int) -> dict[int, str]:
    """Of the course's links, by user id and in that order."""
    rows = session.scalars(select(InvitationRow).filter_by(course_id=course_id).order_by("user_id"))
    return {row.user_id: row.secret_hash for row in rows}


def still_working(session: Session, course_id: int, token_for: TokenMaker) -> list[Invitation]:
    """The links that were issued with `token_for`, but for those that have been used or replaced."""
    stored = hashes(session, course_id)
    tokens = {
        member: token_for(member) for member in members.of_course(session, course_id) if member.needs_link
    }
    return [
        _invitation(member, token)
        for member, token in tokens.items()
        if digest(token) == stored.get(member.user_id)
    ]


def unclaimed(session: Session, accounts: Iterable[User]) -> set[int]:
    """The ids of those whom a link may still hand over."""
    wanted = UserRow.id.in_([user.id for user in accounts])
    return set(session.scalars(select(UserRow.id).where(wanted, is_unclaimed())))


def invitee(session: Session, token: str) -> User | None:
    """Whose first password the link would set."""
    user_id = session.scalar(_owner_of(token).where(is_unclaimed()))
    return None if user_id is None else users.get(session, user_id)


def awaited_from(session: Session, token: str) -> User | None:
    """Who has a password by now, and must still show this link to see its course."""
    is_awaited = (MemberRow.course_id == InvitationRow.course_id) & MemberRow.awaits_link
    user_id = session.scalar(
        _owner_of(token).join(MemberRow, MemberRow.user_id == UserRow.id).where(is_awaited)
    )
    return None if user_id is None else users.get(session, user_id)


def accept(session: Session, token: str, password_hash: str) -> User:
    """Of several transactions that use an account's links at once, only one succeeds."""
    user = invitee(session, token)
    if user is None:
        raise CourseError(SPENT)

    first_password = (
        update(UserRow).filter_by(id=user.id, password_hash=None).values(password_hash=password_hash)
    )
    if session.scalar(first_password.returning(UserRow.id)) is None:
        raise CourseError(SPENT)

    hand_over(session, token, user)
    return user


def hand_over(session: Session, token: str, user: User) -> None:
    """Whoever holds the link now has the account, and with it the link's course alone."""
    course_id = _use_up(session, token)
    elsewhere = update(MemberRow).where(MemberRow.user_id == user.id, MemberRow.course_id != course_id)
    session.execute(elsewhere.values(awaits_link=True))


def confirm(session: Session, token: str, user: User) -> int:
    """Returns the id of the course that the link has opened to them."""
    owner = awaited_from(session, token)
    if owner is None or owner.id != user.id:
        raise CourseError(SPENT)

    course_id = _use_up(session, token)
    members.confirm(session, course_id, user)
    return course_id


def _owner_of(token: str) -> Select[int]:
    works = (InvitationRow.secret_hash == digest(token)) & (InvitationRow.expires_at > now())
    return select(UserRow.id).join(InvitationRow).where(works, ~UserRow.is_suspended)


def _use_up(session: Session, token: str) -> int:
    used = delete(InvitationRow).filter_by(secret_hash=digest(token))
    course_id: int | None = session.scalar(used.returning(InvitationRow.course_id))
    if course_id is None:
        raise CourseError(SPENT)
    return course_id


def _invitation(member: Member, token: str) -> Invitation:
    return Invitation(account=member.account, full_name=member.full_name, path=f"/welcome?token={token}")
