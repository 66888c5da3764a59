"""Which workers are alive, and what they grade on."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from grader.results import Device
from store.columns import now
from store.models import WorkerRow
from store.queue import LEASE

_FORGET_AFTER = timedelta(days=1)


def beat(session: Session, worker: str, device: Device) -> None:
    session.execute(delete(WorkerRow).where(WorkerRow.seen_at < now() - _FORGET_AFTER))
    session.merge(WorkerRow(name=worker, device=device, seen_at=now()))


def leave(session: Session, worker: str) -> None:
    session.execute(delete(WorkerRow).where(WorkerRow.name == worker))


def live_devices(session: Session) -> tuple[Device, ...]:
    """One for each worker that was heard from within the length of a lease."""
    live = select(WorkerRow.device).where(WorkerRow.seen_at > now() - LEASE)
    return tuple(session.scalars(live.order_by(WorkerRow.name)))
