"""Waiting for submissions to change, without a thread or a database connection for each client.

One task asks the database for the stamps of all watched submissions, in one query, and wakes the waiters.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

import structlog
from sqlalchemy.exc import SQLAlchemyError

from store import submissions
from store.database import Database
from store.submissions import Stamp, Submission

_POLL_SECONDS = 0.1

log = structlog.get_logger()


@dataclass(frozen=True)
class _Waiter:
    submission_id: str
    seen: Stamp
    woken: asyncio.Event = field(default_factory=asyncio.Event)


class Watcher:
    def __init__(self, database: Database) -> None:
        self.closed = False
        self._database = database
        self._waiters: set[_Waiter] = set()
        self._poller: asyncio.Task[None] | None = None

    async def changed(self, submission: Submission, timeout: float | None = None) -> bool:
        """Wait for a change or a better place in the queue. False if time runs out or the server stops."""
        if self.closed:
            return False

        waiter = _Waiter(submission.id, Stamp(submission.revision, submission.queue_position))
        self._waiters.add(waiter)
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())

        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(waiter.woken.wait(), timeout)
        finally:
            self._waiters.discard(waiter)
        return waiter.woken.is_set() and not self.closed

    def close(self) -> None:
        """End every wait, so that open streams do not hold up a shutdown."""
        self.closed = True
        for waiter in self._waiters:
            waiter.woken.set()

    async def _poll(self) -> None:
        while self._waiters:
            watched = {waiter.submission_id for waiter in self._waiters}
            stamps = await asyncio.to_thread(self._read_stamps, watched)

            for waiter in self._waiters:
                if stamps.get(waiter.submission_id, waiter.seen).is_later_than(waiter.seen):
                    waiter.woken.set()
            await asyncio.sleep(_POLL_SECONDS)

    def _read_stamps(self, submission_ids: set[str]) -> dict[str, Stamp]:
        try:
            with self._database.transaction() as session:
                return submissions.stamps(session, submission_ids)
        except SQLAlchemyError as error:
            log.warning("could not reach the database", error=str(error))
            return {}
