"""A provider's word on a visitor, from when it has been checked until the visitor is where they wanted to be.

An arrival takes two things to use. Its ticket is given only to the browser that brought the provider's
answer, and its nonce fits only the browser that asked for one. So neither a sign-in that is started for
someone else to finish, nor one that is finished and handed to them, signs anybody in.
"""

import hmac
from datetime import datetime, timedelta

from pydantic import JsonValue
from sqlalchemy import delete, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.accounts import derived_secret, digest, new_secret
from app.sso import identities
from app.sso.errors import SignInError
from app.sso.identities import Person
from grader.frozen import Frozen
from store.columns import now
from store.sso_tables import ArrivalRow, NonceRow
from store.users import User

LIFETIME = timedelta(minutes=15)
SPENT = "This sign-in has been used, has expired or was started in another browser. Start it again."


class Arrival(Frozen):
    person: Person
    state: str
    nonce: str
    destination: str = "/courses"
    launch: dict[str, JsonValue] | None = None
    """From an LMS, as `app.lti.messages` reads it."""

    user_id: int | None = None
    """Whom it has signed in."""


def nonce(browser: str, state: str) -> str:
    return derived_secret(browser, f"nonce {state}")


def spend_nonce(session: Session, used: str, until: datetime) -> None:
    session.add(NonceRow(nonce_hash=digest(used), expires_at=until))
    try:
        session.flush()
    except IntegrityError:
        raise SignInError(SPENT) from None


def add(session: Session, arrival: Arrival) -> str:
    """Returns its ticket."""
    ticket, owner = new_secret(), identities.owner(session, arrival.person)
    row = ArrivalRow(
        ticket_hash=digest(ticket),
        user_id=owner.id if owner else None,
        expires_at=now() + LIFETIME,
        content=arrival.model_dump_json(),
    )
    session.add(row)
    return ticket


def find(session: Session, ticket: str, browser: str) -> Arrival | None:
    row = session.get(ArrivalRow, digest(ticket))
    if row is None or row.expires_at <= now():
        return None

    arrival = Arrival.model_validate_json(row.content)
    if row.is_used:
        arrival = arrival.model_copy(update={"user_id": row.user_id})
    is_theirs = hmac.compare_digest(digest(arrival.nonce), digest(nonce(browser, arrival.state)))
    return arrival if is_theirs else None


def use(session: Session, ticket: str, user: User) -> None:
    """Of several transactions that use one at once, only one succeeds."""
    used = (
        update(ArrivalRow)
        .filter_by(ticket_hash=digest(ticket), is_used=False)
        .values(user_id=user.id, is_used=True)
    )
    if session.scalar(used.returning(ArrivalRow.user_id)) is None:
        raise SignInError(SPENT)


def forget_expired(session: Session) -> None:
    for table in (ArrivalRow, NonceRow):
        # Looking first spares SQLite its one write lock.
        if session.scalar(select(table.expires_at).where(table.expires_at <= now()).limit(1)):
            session.execute(delete(table).where(table.expires_at <= now()))
