"""Which workers are alive, and what they can grade."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from store.abilities import Abilities
from store.clock import shared_now
from store.models import WorkerRow
from store.upsert import upsert

SILENCE = timedelta(seconds=15)
"""After this long without a word, a worker counts as dead."""

_FORGET_AFTER = timedelta(days=1)


def beat(
    session: Session,
    worker: str,
    abilities: Abilities,
    *,
    is_draining: bool = False,
    fault: str | None = None,
) -> None:
    """A worker that drains, or has a fault, takes no more work."""
    moment = shared_now(session)
    session.execute(delete(WorkerRow).where(WorkerRow.seen_at < moment - _FORGET_AFTER))

    state = {"abilities": abilities, "seen_at": moment, "is_draining": is_draining, "fault": fault}
    upsert(session, WorkerRow, {"name": worker}, state)


def leave(session: Session, worker: str) -> None:
    session.execute(delete(WorkerRow).where(WorkerRow.name == worker))


def live(session: Session) -> tuple[Abilities, ...]:
    """One for each worker that takes work."""
    taking_work = select(WorkerRow.abilities).where(
        WorkerRow.seen_at > shared_now(session) - SILENCE, ~WorkerRow.is_draining, WorkerRow.fault.is_(None)
    )
    return tuple(session.scalars(taking_work.order_by(WorkerRow.name)))


def recent_faults(session: Session, host: str) -> list[str | None]:
    """One for each of the host's workers that was heard from lately. None is a healthy one."""
    is_here = WorkerRow.name.startswith(f"{host}:", autoescape=True)
    is_recent = WorkerRow.seen_at > shared_now(session) - SILENCE
    return list(session.scalars(select(WorkerRow.fault).where(is_here, is_recent)))
