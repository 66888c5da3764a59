"""The queue: queued -> running, under a lease -> finished. Until then a submission can be cancelled.

Each step is one conditional UPDATE, so the database settles every race. A lease is a random token made for
one attempt. A worker's writes name it, so they do nothing once the submission has passed to another worker.
"""

import secrets
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from pydantic import JsonValue
from sqlalchemy import ColumnElement, Update, case, delete, func, select, update
from sqlalchemy.orm import Session

from grader.batches import Options
from grader.languages import Language
from grader.results import CaseResult, Mode, Result, Verdict
from store import heartbeats, leaderboard, listings, profile_reports, retimings, scheduling
from store.abilities import Abilities
from store.batch_tables import BatchItemRow, BatchRow
from store.clock import shared_now
from store.models import ProgressRow, Role, Status, SubmissionRow, UserRow

LEASE = heartbeats.SILENCE
MAX_ATTEMPTS = 3
MOST_IN_A_SWEEP = 2000
"""A worker renews no lease while it sweeps, and SQLite holds up every other writer."""

RESULT_COLUMNS = (
    "verdict",
    "gpu",
    "clock",
    "median_us",
    "ranked",
    "failing_case",
    "cause",
    "partial_score",
    "result",
)

_GIVEN_UP = Result(
    verdict=Verdict.INTERNAL_ERROR,
    summary=f"Grading was cut short {MAX_ATTEMPTS} times. This does not count against you: submit again.",
    device=None,
)


@dataclass(frozen=True)
class Job:
    """One attempt at a submission."""

    submission_id: str
    lease: str
    attempt: int
    user_id: int | None
    problem: str
    problem_version: str
    language: Language
    mode: Mode
    source: str = field(repr=False)
    seed: str = field(repr=False)
    inputs: dict[str, JsonValue] | None = field(repr=False)
    service_id: int | None = None
    """The service account whose work it is, in a batch or not."""

    options: Options | None = None
    """Its batch's."""


def claim(
    session: Session,
    worker: str,
    abilities: Abilities,
    lease_for: timedelta = LEASE,
    runs_in_a_row: int = 0,
    for_services: bool = True,
) -> Job | None:
    """Take the submission whose turn it is, of those that suit the worker."""
    moment = shared_now(session)
    lease = secrets.token_hex(16)
    for first in scheduling.next_for(session, abilities, moment, runs_in_a_row, for_services):
        claimed = _change(SubmissionRow.number == first.scalar_subquery()).values(
            status=Status.RUNNING,
            attempts=SubmissionRow.attempts + 1,
            lease=lease,
            lease_expires_at=moment + lease_for,
            worker=worker,
            started_at=moment,
            stranded_at=None,
        )
        if row := session.scalar(claimed.returning(SubmissionRow)):
            break
    else:
        return None

    batch = session.scalar(select(BatchRow).join(BatchItemRow).filter_by(submission_number=row.number))
    service = select(UserRow.id).filter_by(id=row.user_id, role=Role.SERVICE)
    return Job(
        row.id,
        lease,
        row.attempts,
        row.user_id,
        row.problem,
        row.problem_version,
        row.language,
        row.mode,
        row.source,
        row.seed,
        row.inputs,
        batch.user_id if batch else session.scalar(service),
        batch.options if batch else None,
    )


def cancel(session: Session, submission_id: str, *, by_author: bool = True) -> bool:
    """False if it has ended already. A worker that holds it loses its lease, and stops when it notices."""
    return bool(cancel_all(session, SubmissionRow.id == submission_id, by_author=by_author))


def cancel_all(session: Session, which: ColumnElement[bool], *, by_author: bool = True) -> int:
    """One that waits, or that someone else cancels, counts as never begun. It then uses no attempt."""
    is_unfinished = SubmissionRow.status.in_((Status.QUEUED, Status.RUNNING))
    cancelled = {"status": Status.CANCELLED, "finished_at": shared_now(session)}
    attempts = (
        case((SubmissionRow.status == Status.RUNNING, SubmissionRow.attempts), else_=0) if by_author else 0
    )
    return len(_end_attempts(session, which & is_unfinished, attempts=attempts, **cancelled))


def turn_away(session: Session, which: ColumnElement[bool], result: Result) -> list[str]:
    """Finish those that are still waiting, without grading them. Returns their ids."""
    waiting = which & (SubmissionRow.status == Status.QUEUED)
    return [row.id for row in _end_attempts(session, waiting, **_finished_with(session, result))]


def renew(session: Session, job: Job) -> bool:
    """Extend the lease. False if it is lost."""
    renewed = update(SubmissionRow).where(_held_by(job)).values(lease_expires_at=shared_now(session) + LEASE)
    return session.scalar(renewed.returning(SubmissionRow.number)) is not None


def record_case(session: Session, job: Job, case: CaseResult) -> None:
    changed = _change(_held_by(job)).returning(SubmissionRow.number, SubmissionRow.revision)
    if row := session.execute(changed).one_or_none():
        session.add(ProgressRow(submission_number=row.number, revision=row.revision, case=case))


def finish(session: Session, job: Job, result: Result) -> bool:
    """Store the result. False if the lease is lost."""
    finished = _end_attempts(session, _held_by(job), **_finished_with(session, listings.abridged(result)))

    for row in finished:
        listings.keep(session, row.number, result)
        leaderboard.consider(session, row)
        if result.profile and result.profile.report:
            profile_reports.keep(session, row, result.profile.report)
        if row.user_id is None:
            retimings.collect(session, row)
    return bool(finished)


def release(session: Session, job: Job) -> None:
    """Hand a job back because its worker was told to stop. The attempt does not count."""
    _end_attempts(session, _held_by(job), status=Status.QUEUED, attempts=SubmissionRow.attempts - 1)


def abandon(session: Session, job: Job) -> None:
    """Hand a job back because its worker broke. The attempt counts, since the job may be the cause."""
    _lose_attempts(session, _held_by(job))


def has_expired_leases(session: Session) -> bool:
    return bool(session.scalar(select(func.count()).where(_is_expired(session))))


def expire_leases(session: Session) -> list[str]:
    """Requeue what dead workers held, or give up on it after the last attempt. Returns the ids."""
    is_expired = _is_expired(session)

    # SQLite has locked nothing yet, so the condition is checked again.
    numbers = lock_free_rows(session, is_expired)
    return _lose_attempts(session, SubmissionRow.number.in_(numbers) & is_expired) if numbers else []


def lock_free_rows(session: Session, which: ColumnElement[bool]) -> list[int]:
    """Lock those that nobody holds, and return their numbers. Sweeps that wait can deadlock."""
    free = select(SubmissionRow.number).where(which).with_for_update(skip_locked=True)
    return list(session.scalars(free.limit(MOST_IN_A_SWEEP)))


def _lose_attempts(session: Session, expired: ColumnElement[bool]) -> list[str]:
    spent = SubmissionRow.attempts >= MAX_ATTEMPTS

    given_up = _end_attempts(session, expired & spent, **_finished_with(session, _GIVEN_UP))
    requeued = _end_attempts(session, expired & ~spent, status=Status.QUEUED)
    return [row.id for row in given_up + requeued]


def _columns_of(result: Result) -> dict[str, Any]:
    """A value for each of the RESULT_COLUMNS."""
    timing, failure = result.timing, result.failure
    is_partial = 0 < result.score < 1

    # Assignments tell a card's credit from the virtual GPU's by this column.
    card = result.device.name if is_partial and result.device and result.device.kind == "gpu" else None
    return {
        "verdict": result.verdict,
        "partial_score": result.score if is_partial else None,
        "gpu": timing.gpu if timing else card,
        "clock": timing.clock if timing else None,
        "median_us": timing.median_us if timing else None,
        "ranked": bool(timing and timing.ranked and result.device and result.device.sandboxed),
        "failing_case": failure.case if failure else None,
        "cause": failure.diagnosis.cause if failure and failure.diagnosis else None,
        "result": result,
    }


def _is_expired(session: Session) -> ColumnElement[bool]:
    return (SubmissionRow.status == Status.RUNNING) & (SubmissionRow.lease_expires_at <= shared_now(session))


def _held_by(job: Job) -> ColumnElement[bool]:
    return (SubmissionRow.id == job.submission_id) & (SubmissionRow.lease == job.lease)


def _change(which: ColumnElement[bool]) -> Update:
    """An UPDATE that clients who are watching get to hear of."""
    return update(SubmissionRow).where(which).values(revision=SubmissionRow.revision + 1)


def _finished_with(session: Session, result: Result) -> dict[str, Any]:
    return {"status": Status.FINISHED, "finished_at": shared_now(session), **_columns_of(result)}


def _end_attempts(session: Session, which: ColumnElement[bool], **values: Any) -> list[SubmissionRow]:
    ended = _change(which).values(lease=None, lease_expires_at=None, **values)
    rows = list(session.scalars(ended.returning(SubmissionRow)))

    # A suspension can end more waiting submissions than a statement can name.
    if started := [row.number for row in rows if row.started_at]:
        session.execute(delete(ProgressRow).where(ProgressRow.submission_number.in_(started)))
    return rows
