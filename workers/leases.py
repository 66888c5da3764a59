"""The web process's watch over the leases. Workers end each other's, but the last one to die has no other."""

from contextlib import AbstractContextManager

import structlog
from sqlalchemy.exc import SQLAlchemyError

from store import queue
from store.database import Database
from workers.ticking import ticking

_TICK_SECONDS = 2.0

_LOOKS_BEFORE_ENDING = 3
"""After an outage of the database every lease has run out, and a live worker needs a moment to renew."""

log = structlog.get_logger()


class LeaseWatch:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._looks = 0

    def running(self) -> AbstractContextManager[None]:
        return ticking("leases", _TICK_SECONDS, self.look)

    def look(self) -> None:
        try:
            with self._database.transaction() as session:
                self._looks = self._looks + 1 if queue.has_expired_leases(session) else 0
                expired = queue.expire_leases(session) if self._looks >= _LOOKS_BEFORE_ENDING else []
        except SQLAlchemyError as error:
            log.warning("could not reach the database", error=str(error))
            self._looks = 0
            return

        for submission_id in expired:
            log.warning("a lease ran out", submission=submission_id)
