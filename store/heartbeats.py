"""Which workers are alive, and what they can grade."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from store.abilities import Abilities
from store.columns import now
from store.models import WorkerRow
from store.queue import LEASE

_FORGET_AFTER = timedelta(days=1)


def beat(session: Session, worker: str, abilities: Abilities) -> None:
    session.execute(delete(WorkerRow).where(WorkerRow.seen_at < now() - _FORGET_AFTER))
    session.merge(WorkerRow(name=worker, abilities=abilities, seen_at=now()))


def leave(session: Session, worker: str) -> None:
    session.execute(delete(WorkerRow).where(WorkerRow.name == worker))


def live(session: Session) -> tuple[Abilities, ...]:
    """One for each worker that was heard from within the length of a lease."""
    recent = select(WorkerRow.abilities).where(WorkerRow.seen_at > now() - LEASE)
    return tuple(session.scalars(recent.order_by(WorkerRow.name)))
