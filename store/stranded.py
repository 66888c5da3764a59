"""Queued submissions that no live worker can take.

Such a submission is marked, and ends if it is still marked after a grace period. The period starts with the
mark, not with the submission, so one that has queued for long still outlasts a restart of its worker.
Of a lane only the first is marked, and those that are older than the period end with it.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import false, select, update
from sqlalchemy.orm import Session

from grader.results import Result, Verdict
from store import heartbeats, lanes, queue, scheduling
from store.abilities import Abilities
from store.clock import shared_now
from store.models import Status, SubmissionRow
from store.obstacles import obstacle

GRACE = timedelta(seconds=60)

_IS_QUEUED = SubmissionRow.status == Status.QUEUED


def sweep(session: Session, grace: timedelta = GRACE) -> list[str]:
    """Returns the ids of those that it ended. While no worker is up at all, everything goes on waiting."""
    workers = heartbeats.live(session)
    if not workers:
        return []

    moment = shared_now(session)
    _mark(session, workers, moment)

    front = lanes.fronts(session)
    demands = (front.problem, front.problem_version, front.language, front.wanted_gpu)
    overdue = select(front.number, front.lane, *demands).where(front.stranded_at <= moment - grace)

    ended: list[str] = []
    for row in session.execute(overdue).all():
        # A marked row that was locked a moment ago may have a taker by now.
        if len(ended) >= queue.MOST_IN_A_SWEEP or not (reason := obstacle(row, workers)):
            continue

        in_its_lane = (SubmissionRow.lane == row.lane) & (SubmissionRow.created_at <= moment - grace)
        alike = (SubmissionRow.number == row.number) | (_IS_QUEUED & in_its_lane if row.lane else false())
        summary = f"{reason} It was not graded, and does not count against you."
        result = Result(verdict=Verdict.INTERNAL_ERROR, summary=summary, device=None)
        ended += queue.turn_away(
            session, SubmissionRow.number.in_(queue.lock_free_rows(session, alike)), result
        )
    return ended


def _mark(session: Session, workers: Sequence[Abilities], moment: datetime) -> None:
    front = lanes.fronts(session)
    has_taker = scheduling.suits(workers, front)
    is_marked = front.stranded_at.is_not(None)

    for which, mark in ((is_marked & has_taker, None), (~is_marked & ~has_taker, moment)):
        if wrong := session.scalars(select(front.number).where(which)).all():
            numbers = queue.lock_free_rows(session, SubmissionRow.number.in_(wrong))
            marked = update(SubmissionRow).where(SubmissionRow.number.in_(numbers), _IS_QUEUED)
            session.execute(marked.values(stranded_at=mark))
