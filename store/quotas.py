"""How much a user has asked of the queue."""

from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from store import lanes
from store.clock import shared_now
from store.models import SubmissionRow
from store.users import User


def queued(session: Session, user: User) -> int:
    """Outside batches."""
    return session.scalars(select(func.count()).where(lanes.IS_ALONE, SubmissionRow.user_id == user.id)).one()


def time_until_below(session: Session, user: User, count: int, period: timedelta) -> timedelta:
    """How long until the user has made fewer than `count` submissions in the last `period`."""
    newest_first = (
        select(SubmissionRow.created_at)
        .where(SubmissionRow.user_id == user.id)
        .order_by(SubmissionRow.number.desc())
    )
    oldest = session.scalar(newest_first.offset(count - 1).limit(1))
    return max(oldest + period - shared_now(session), timedelta(0)) if oldest else timedelta(0)
