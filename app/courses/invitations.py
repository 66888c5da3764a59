"""One-time links with which the accounts that a roster made get their first password.

A link is a key to its account. So only the course that made the account can issue one, and only until the
account has a password. Links are stored as hashes, and shown once.
"""

from collections.abc import Iterable
from datetime import timedelta

from pydantic import Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts import digest, new_secret
from app.courses import members
from app.courses.errors import CourseError
from app.courses.members import Member
from grader.frozen import Frozen
from store import users
from store.columns import now
from store.course_tables import InvitationRow
from store.models import Role, UserRow
from store.upsert import upsert_all
from store.users import User

LIFETIME = timedelta(days=30)
SPENT = "This link has been used or has expired. Sign in, or ask your instructor for a new one."


class Invitation(Frozen):
    account: str
    full_name: str
    path: str = Field(description="The link, without the server's address.")


def issue(session: Session, course_id: int, invitees: Iterable[Member]) -> list[Invitation]:
    tokens = {member: new_secret() for member in invitees}
    link = {"course_id": course_id, "expires_at": now() + LIFETIME}
    rows = [
        link | {"user_id": member.user_id, "secret_hash": digest(token)} for member, token in tokens.items()
    ]
    upsert_all(session, InvitationRow, rows, changing=("secret_hash", "expires_at"))

    return [
        Invitation(account=member.account, full_name=member.full_name, path=f"/welcome?token={token}")
        for member, token in tokens.items()
    ]


def reissue(session: Session, course_id: int, only: Member | None = None) -> list[Invitation]:
    """New links for those who have not used theirs. The old ones stop working."""
    candidates = [only] if only else members.of_course(session, course_id)
    return issue(session, course_id, (member for member in candidates if member.invited))


def invitee(session: Session, token: str) -> User | None:
    """An account that has since been given a password or a higher role is out of its link's reach."""
    user_id = session.scalar(
        select(UserRow.id)
        .join(InvitationRow)
        .where(InvitationRow.secret_hash == digest(token), InvitationRow.expires_at > now())
        .where(UserRow.password_hash.is_(None), UserRow.role == Role.LEARNER)
    )
    return None if user_id is None else users.get(session, user_id)


def accept(session: Session, token: str, password_hash: str) -> User:
    """Of several transactions that use one link at once, only one succeeds."""
    user = invitee(session, token)
    used = delete(InvitationRow).where(InvitationRow.secret_hash == digest(token))
    if user is None or session.scalar(used.returning(InvitationRow.user_id)) is None:
        raise CourseError(SPENT)

    users.set_password_hash(session, user, password_hash)
    return user
