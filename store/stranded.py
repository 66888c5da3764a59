"""Queued submissions that no live worker can take.

Such a submission is marked, and ends if it is still marked after a grace period. The period starts with the
mark, not with the submission, so one that has queued for long still outlasts a restart of its worker.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from grader.results import Result, Verdict
from store import heartbeats, queue, scheduling
from store.abilities import Abilities
from store.clock import shared_now
from store.models import Status, SubmissionRow

GRACE = timedelta(seconds=60)

_IS_QUEUED = SubmissionRow.status == Status.QUEUED


def sweep(session: Session, grace: timedelta = GRACE) -> list[str]:
    """Returns the ids of those that it ended. While no worker is up at all, everything goes on waiting."""
    workers = heartbeats.live(session)
    if not workers:
        return []

    moment = shared_now(session)
    _mark(session, workers, moment)

    overdue = select(SubmissionRow).where(_IS_QUEUED, SubmissionRow.stranded_at <= moment - grace)
    ended = []
    for row in session.scalars(overdue.with_for_update(skip_locked=True)).all():
        summary = f"{_obstacle(row, workers)} This does not count against you."
        if queue.turn_away(
            session, row.id, Result(verdict=Verdict.INTERNAL_ERROR, summary=summary, device=None)
        ):
            ended.append(row.id)
    return ended


def _mark(session: Session, workers: Sequence[Abilities], moment: datetime) -> None:
    has_taker = scheduling.suits(workers)
    is_marked = SubmissionRow.stranded_at.is_not(None)

    for which, mark in ((is_marked & has_taker, None), (~is_marked & ~has_taker, moment)):
        if numbers := queue.lock_free_rows(session, _IS_QUEUED & which):
            session.execute(
                update(SubmissionRow).where(SubmissionRow.number.in_(numbers)).values(stranded_at=mark)
            )


def _obstacle(row: SubmissionRow, workers: Sequence[Abilities]) -> str:
    if row.wanted_gpu:
        workers = [worker for worker in workers if worker.device.name == row.wanted_gpu]
        if not workers:
            return f"No worker with the GPU {row.wanted_gpu} is up, so this was not graded."

    fluent = [worker for worker in workers if row.language in worker.languages]
    if not fluent:
        return f"No worker that can run {row.language.label} is up, so this was not graded."

    versions = {
        worker.problem_versions[row.problem] for worker in fluent if row.problem in worker.problem_versions
    }
    if not versions:
        return f"No worker that can run {row.language.label} has this problem, so this was not graded."

    return (
        f"This was submitted to version {row.problem_version} of the problem, and the workers for "
        f"{row.language.label} have version {' or '.join(sorted(versions))}, so it was not graded. "
        "Submit again, and tell an instructor if it recurs."
    )
