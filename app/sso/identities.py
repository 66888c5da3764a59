"""Which account an identity has. An identity is an issuer and a subject, and a name is never one."""

import itertools
import unicodedata
from collections.abc import Container

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.accounts import MAX_NAME_LENGTH, is_name
from app.sso.errors import SignInError
from grader.frozen import Frozen
from store import users
from store.models import Role, UserRow
from store.sso_tables import IdentityRow
from store.unclaimed import awaits_owner
from store.users import NameTakenError, User, fold

_OVERTAKEN = "Another sign-in has just changed this account. Start again."
_ROOM_FOR_A_NUMBER = 7


class Person(Frozen):
    """As a provider describes them."""

    issuer: str
    subject: str
    provider: str
    logins: tuple[str, ...] = ()
    """What their account might be called, the best first."""

    full_name: str = ""
    student_id: str = ""
    verified_email: str = ""

    @property
    def account_names(self) -> list[str]:
        return [name for login in self.logins if is_name(name := unicodedata.normalize("NFC", login))]


class Identity(Frozen):
    issuer: str
    subject: str
    provider: str


def owner(session: Session, person: Person) -> User | None:
    """The account that this person signs in to."""
    return _account(session, _has_identity(person, IdentityRow.is_confirmed.is_(True)))


def placeholder(session: Session, person: Person) -> User | None:
    """The account that an LMS's roster has set aside for them, while nobody has used it."""
    return _account(session, _has_identity(person) & awaits_owner())


def addressed_to(session: Session, person: Person) -> User | None:
    """An account that a roster made under their verified email address, while nobody has used it."""
    return _account(session, (UserRow.folded_name == fold(person.verified_email)) & awaits_owner())


def namesake(session: Session, person: Person) -> User | None:
    """An account that may well be theirs."""
    return next(filter(None, (users.find(session, name) for name in person.account_names)), None)


def graded_as(session: Session, person: Person) -> User | None:
    """The account in use whose grades their LMS gets, although they have not connected the two."""
    return _account(session, _has_identity(person) & ~awaits_owner())


def free_name(session: Session, person: Person, reserved: Container[str] = ()) -> str:
    """For a new account. `reserved` are folded names that are about to be taken."""
    spelled_out = ".".join("".join(filter(str.isalnum, word)) for word in person.full_name.split())
    stem = next(filter(is_name, (*person.account_names, spelled_out, "learner")))
    numbered = (f"{stem[: MAX_NAME_LENGTH - _ROOM_FOR_A_NUMBER]}-{number}" for number in itertools.count(2))
    return next(
        name
        for name in itertools.chain([stem], numbered)
        if fold(name) not in reserved and users.find(session, name) is None
    )


def new_account(session: Session, person: Person) -> User:
    try:
        return users.add(session, free_name(session, person), Role.LEARNER, None)
    except NameTakenError:
        raise SignInError(_OVERTAKEN, 409) from None


def can_join(session: Session, person: Person, user: User) -> bool:
    """An account has one identity at each issuer, or an LMS would not know whom its grades are for.

    Even one that is not confirmed gets its grades, so only an admin can make room for another.
    """
    held = session.scalar(select(IdentityRow).filter_by(user_id=user.id, issuer=person.issuer))
    return held is None or held.subject == person.subject


def join(session: Session, person: Person, user: User) -> None:
    """Only ever at the request of someone who has shown that both are theirs."""
    key = {"issuer": person.issuer, "subject": person.subject}
    session.execute(delete(IdentityRow).filter_by(**key, is_confirmed=False))
    session.add(IdentityRow(**key, user_id=user.id, provider=person.provider, is_confirmed=True))
    try:
        session.flush()
    except IntegrityError:
        raise SignInError(_OVERTAKEN, 409) from None


def of_user(session: Session, user: User, *, with_unconfirmed: bool = False) -> list[Identity]:
    """By default, those that sign them in."""
    theirs = select(IdentityRow).filter_by(user_id=user.id).order_by(IdentityRow.issuer)
    rows = session.scalars(theirs if with_unconfirmed else theirs.filter_by(is_confirmed=True))
    return [Identity(issuer=row.issuer, subject=row.subject, provider=row.provider) for row in rows]


def leave(session: Session, user: User, issuer: str) -> None:
    if issuer.isprintable():
        session.execute(delete(IdentityRow).filter_by(user_id=user.id, issuer=issuer))


def _has_identity(person: Person, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    theirs = select(IdentityRow.user_id).filter_by(issuer=person.issuer, subject=person.subject)
    return UserRow.id.in_(theirs.where(*conditions))


def _account(session: Session, condition: ColumnElement[bool]) -> User | None:
    user_id = session.scalar(select(UserRow.id).where(condition))
    return None if user_id is None else users.get(session, user_id)
