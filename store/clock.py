"""The time that all hosts agree on."""

from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from store.columns import Moment, now


def shared_now(session: Session) -> datetime:
    """The database's clock, so that a host with a wrong one ends no lease. SQLite has only one host."""
    if session.get_bind().dialect.name == "sqlite":
        return now()
    return session.scalars(select(func.clock_timestamp(type_=Moment()))).one()
