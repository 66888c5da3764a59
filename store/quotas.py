"""How much a user has asked of the queue."""

from datetime import timedelta

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from store.clock import shared_now
from store.models import Status, SubmissionRow, UserRow
from store.users import User


def lock(session: Session, user: User) -> None:
    """Make the user's other requests wait for this transaction, so that they cannot pass a limit together."""
    session.execute(update(UserRow).where(UserRow.id == user.id).values(role=UserRow.role))


def queued(session: Session, user: User) -> int:
    waiting = SubmissionRow.status == Status.QUEUED
    return session.scalars(select(func.count()).where(waiting, SubmissionRow.user_id == user.id)).one()


def time_until_below(session: Session, user: User, count: int, period: timedelta) -> timedelta:
    """How long until the user has made fewer than `count` submissions in the last `period`."""
    newest_first = (
        select(SubmissionRow.created_at)
        .where(SubmissionRow.user_id == user.id)
        .order_by(SubmissionRow.number.desc())
    )
    oldest = session.scalar(newest_first.offset(count - 1).limit(1))
    return max(oldest + period - shared_now(session), timedelta(0)) if oldest else timedelta(0)
