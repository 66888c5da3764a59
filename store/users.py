"""Users, and the hashes of the secrets that identify them. No secret itself is ever stored."""

import heapq
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from sqlalchemy import delete, exists, insert, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from store import trust
from store.columns import now
from store.lti_tables import PlatformRow
from store.models import ApiTokenRow, Role, SetupLinkRow, SignInRow, UserRow
from store.spelling import plain
from store.sso_tables import IdentityRow


class NameTakenError(Exception):
    pass


class SuspendedError(Exception):
    pass


@dataclass(frozen=True)
class User:
    id: int
    name: str
    role: Role
    is_suspended: bool = False

    @classmethod
    def of(cls, row: UserRow) -> Self:
        return cls(row.id, row.name, row.role, row.is_suspended)

    @property
    def is_staff(self) -> bool:
        """`store.access` says which submissions of others they can read."""
        return self.role in (Role.INSTRUCTOR, Role.ADMIN)

    @property
    def is_service(self) -> bool:
        return self.role == Role.SERVICE


@dataclass(frozen=True)
class ApiToken:
    id: int
    label: str
    created_at: datetime


def add(session: Session, name: str, role: Role, password_hash: str | None) -> User:
    row = UserRow(name=name, folded_name=fold(name), role=role, password_hash=password_hash)
    session.add(row)
    try:
        session.flush()
    except IntegrityError as error:
        raise NameTakenError(name) from error
    return User.of(row)


def find(session: Session, name: str) -> User | None:
    return _user(session.scalar(select(UserRow).where(UserRow.folded_name == fold(name))))


def add_learners(session: Session, names: Collection[str]) -> None:
    """With no password."""
    rows = [{"name": name, "folded_name": fold(name), "role": Role.LEARNER} for name in names]
    try:
        if rows:
            session.execute(insert(UserRow), rows)
    except IntegrityError as error:
        raise NameTakenError from error


def find_all(session: Session, names: Collection[str]) -> dict[str, User]:
    """By the names as they are given."""
    given = {fold(name): name for name in names}
    rows = session.scalars(select(UserRow).where(UserRow.folded_name.in_(given)))
    return {given[row.folded_name]: User.of(row) for row in rows}


def get(session: Session, user_id: int) -> User | None:
    return _user(session.get(UserRow, user_id))


def search(session: Session, part_of_name: str, limit: int, after: str = "") -> list[User]:
    """In the order of their names, from the first that follows the name `after`. Accents do not matter."""
    part, start = plain(part_of_name), (plain(after), fold(after))
    places = ((plain(name), name) for name in session.scalars(select(UserRow.folded_name)))
    first = heapq.nsmallest(limit, (place for place in places if part in place[0] and place > start))

    found = find_all(session, [name for _, name in first])
    return [found[name] for _, name in first if name in found]


def set_role(session: Session, user: User, role: Role) -> None:
    """Trust to upload does not come back with the role."""
    if role != Role.INSTRUCTOR:
        trust.set_trusted(session, user.id, False)
    session.execute(update(UserRow).where(UserRow.id == user.id).values(role=role))


def is_anonymous(session: Session, user: User) -> bool:
    return bool(session.scalar(select(UserRow.is_anonymous).filter_by(id=user.id)))


def set_anonymous(session: Session, user: User, is_anonymous: bool) -> None:
    session.execute(update(UserRow).filter_by(id=user.id).values(is_anonymous=is_anonymous))


def set_password_hash(session: Session, user: User, password_hash: str) -> None:
    """Also signs the user out of every browser."""
    session.execute(update(UserRow).where(UserRow.id == user.id).values(password_hash=password_hash))
    session.execute(delete(SignInRow).where(SignInRow.user_id == user.id))


def password_hash(session: Session, user: User) -> str | None:
    return session.scalar(select(UserRow.password_hash).where(UserRow.id == user.id))


def password_hashes(session: Session, people: Collection[User]) -> dict[int, str | None]:
    """By user id."""
    hashes = select(UserRow.id, UserRow.password_hash).where(UserRow.id.in_([user.id for user in people]))
    return {row.id: row.password_hash for row in session.execute(hashes)}


def has_admin(session: Session) -> bool:
    return bool(session.scalar(select(exists().where(UserRow.role == Role.ADMIN))))


def lock_active(session: Session, user: User) -> None:
    """Make their other requests, and a suspension, wait for this transaction. Raises if that came first."""
    locked = update(UserRow).filter_by(id=user.id, is_suspended=False).values(role=UserRow.role)
    if session.scalar(locked.returning(UserRow.id)) is None:
        raise SuspendedError


def add_sign_in(session: Session, user: User, secret_hash: str, expires_at: datetime) -> None:
    """Every way of signing in ends here, so none lets a suspended account in."""
    lock_active(session, user)
    session.execute(delete(SignInRow).where(SignInRow.expires_at <= now()))
    session.add(SignInRow(secret_hash=secret_hash, user_id=user.id, expires_at=expires_at))


def remove_sign_in(session: Session, secret_hash: str) -> None:
    session.execute(delete(SignInRow).where(SignInRow.secret_hash == secret_hash))


def find_by_sign_in(session: Session, secret_hash: str) -> User | None:
    signed_in = select(UserRow).join(SignInRow).where(SignInRow.expires_at > now(), ~UserRow.is_suspended)
    return _user(session.scalar(signed_in.where(SignInRow.secret_hash == secret_hash)))


def add_api_token(session: Session, user: User, secret_hash: str, label: str) -> None:
    session.add(ApiTokenRow(secret_hash=secret_hash, user_id=user.id, label=label))


def api_tokens(session: Session, user: User) -> list[ApiToken]:
    """The newest first."""
    rows = session.scalars(
        select(ApiTokenRow).where(ApiTokenRow.user_id == user.id).order_by(-ApiTokenRow.id)
    )
    return [ApiToken(row.id, row.label, row.created_at) for row in rows]


def remove_api_token(session: Session, user: User, token_id: int) -> bool:
    """False if the user has no such token."""
    removed = delete(ApiTokenRow).where(ApiTokenRow.user_id == user.id, ApiTokenRow.id == token_id)
    return session.scalar(removed.returning(ApiTokenRow.id)) is not None


def remove_api_tokens(session: Session, user: User) -> None:
    session.execute(delete(ApiTokenRow).where(ApiTokenRow.user_id == user.id))


def revoke_identities(session: Session, user: User) -> None:
    """An LMS's signs nobody in any more, but still says where their grades go."""
    is_an_lms = IdentityRow.issuer.in_(select(PlatformRow.issuer))
    session.execute(delete(IdentityRow).filter_by(user_id=user.id).where(~is_an_lms))
    session.execute(update(IdentityRow).filter_by(user_id=user.id).values(is_confirmed=False))


def find_by_api_token(session: Session, secret_hash: str) -> User | None:
    owner = select(UserRow).join(ApiTokenRow).where(ApiTokenRow.secret_hash == secret_hash)
    return _user(session.scalar(owner.where(~UserRow.is_suspended)))


def replace_setup_link(session: Session, secret_hash: str, expires_at: datetime) -> None:
    session.execute(delete(SetupLinkRow))
    session.add(SetupLinkRow(secret_hash=secret_hash, expires_at=expires_at))


def has_setup_link(session: Session, secret_hash: str) -> bool:
    link = session.get(SetupLinkRow, secret_hash)
    return link is not None and link.expires_at > now()


def use_setup_link(session: Session, secret_hash: str) -> bool:
    """Of several transactions that use one link at once, only one gets True."""
    used = delete(SetupLinkRow).where(
        SetupLinkRow.secret_hash == secret_hash, SetupLinkRow.expires_at > now()
    )
    return session.scalar(used.returning(SetupLinkRow.secret_hash)) is not None


def fold(name: str) -> str:
    """Names that differ only in case or in their Unicode form are one name."""
    return unicodedata.normalize("NFKC", name).casefold()


def _user(row: UserRow | None) -> User | None:
    return None if row is None else User.of(row)
