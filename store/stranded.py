"""Queued submissions that no live worker can take.

Such a submission is marked, and ends if it is still marked after a grace period. The period starts with the
mark, not with the submission, so one that has queued for long still outlasts a restart of its worker.
"""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from grader.results import Result, Verdict
from store import heartbeats, queue
from store.abilities import Abilities
from store.columns import now
from store.models import Status, SubmissionRow

GRACE = timedelta(seconds=60)

_IS_QUEUED = SubmissionRow.status == Status.QUEUED


def sweep(session: Session, grace: timedelta = GRACE) -> list[str]:
    """Returns the ids of those that it ended. While no worker is up at all, everything goes on waiting."""
    workers = heartbeats.live(session)
    if not workers:
        return []

    _mark(session, workers)

    overdue = select(SubmissionRow).where(_IS_QUEUED, SubmissionRow.stranded_at <= now() - grace)
    ended = []
    for row in session.scalars(overdue.with_for_update(skip_locked=True)).all():
        summary = f"{_obstacle(row, workers)} This does not count against you."
        if queue.turn_away(
            session, row.id, Result(verdict=Verdict.INTERNAL_ERROR, summary=summary, device=None)
        ):
            ended.append(row.id)
    return ended


def _mark(session: Session, workers: Sequence[Abilities]) -> None:
    # Most workers are alike, so this keeps the statements short.
    kinds = {worker.model_dump_json(): worker for worker in workers}.values()
    has_taker = or_(*map(queue.suits, kinds))
    is_marked = SubmissionRow.stranded_at.is_not(None)

    queued = update(SubmissionRow).where(_IS_QUEUED).execution_options(synchronize_session=False)
    session.execute(queued.where(is_marked, has_taker).values(stranded_at=None))
    session.execute(queued.where(~is_marked, ~has_taker).values(stranded_at=now()))


def _obstacle(row: SubmissionRow, workers: Sequence[Abilities]) -> str:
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
