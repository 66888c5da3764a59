"""The queue and the workers as an operator sees them.

Every query of submissions goes by the index on their status or on their end, so a long history costs nothing.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from grader.languages import Language
from grader.results import Mode, Verdict
from store import heartbeats, lanes, scheduling
from store.abilities import Abilities
from store.clock import shared_now
from store.models import Status, SubmissionRow, UserRow, WorkerRow

_HAS_AUTHOR = SubmissionRow.user_id.is_not(None)


class WorkerState(StrEnum):
    BUSY = "busy"
    IDLE = "idle"
    DRAINING = "draining"
    FAULT = "fault"
    SILENT = "silent"


@dataclass(frozen=True)
class Running:
    id: str
    author: str | None
    """None for work in the background."""

    problem: str
    age: timedelta
    """Since its worker took it."""


@dataclass(frozen=True)
class Worker:
    name: str
    abilities: Abilities
    state: WorkerState
    fault: str | None
    silence: timedelta
    running: list[Running]


@dataclass(frozen=True)
class Waiting:
    position: int
    id: str
    author: str
    problem: str
    language: Language
    mode: Mode
    wanted_gpu: str | None
    attempts: int
    is_stranded: bool
    age: timedelta


@dataclass(frozen=True)
class Backlog:
    """The submissions of one status and mode."""

    count: int = 0
    oldest: timedelta = timedelta(0)


@dataclass(frozen=True)
class Durations:
    waiting: timedelta
    grading: timedelta


def workers(session: Session) -> list[Worker]:
    """All that have been heard in the last day and have not left in good order, by name."""
    held = session.execute(
        select(SubmissionRow.worker, SubmissionRow.id, UserRow.name, SubmissionRow.problem)
        .add_columns(SubmissionRow.started_at)
        .outerjoin_from(SubmissionRow, UserRow)
        .where(SubmissionRow.status == Status.RUNNING)
        .order_by(SubmissionRow.started_at)
    ).all()
    rows = session.scalars(select(WorkerRow).order_by(WorkerRow.name)).all()

    moment = shared_now(session)
    running = defaultdict(list)
    for worker, id_, author, problem, started_at in held:
        running[worker].append(Running(id_, author, problem, moment - (started_at or moment)))
    return [_worker(row, moment - row.seen_at, running[row.name]) for row in rows]


def waiting(session: Session, limit: int, skip: int = 0) -> list[Waiting]:
    """A stretch of the queue, in order."""
    line, row = scheduling.positions(), SubmissionRow
    query = (
        select(line.c.position, row.id, UserRow.name, row.problem, row.language, row.mode, row.wanted_gpu)
        .add_columns(row.attempts, row.stranded_at.is_not(None).label("is_stranded"), row.created_at)
        .join_from(row, line, line.c.number == row.number)
        .join_from(row, UserRow)
        .where(line.c.position.between(skip + 1, skip + limit))
        .order_by(line.c.position)
    )
    rows = session.connection().execute(query).all()

    moment = shared_now(session)
    return [Waiting(*(*fields, moment - created_at)) for *fields, created_at in rows]


def backlogs(session: Session) -> dict[tuple[Status, Mode], Backlog]:
    """Of users' queued and running submissions, in every mode."""
    unfinished = (Status.QUEUED, Status.RUNNING)
    rows = session.execute(
        select(SubmissionRow.status, SubmissionRow.mode, func.count(), func.min(SubmissionRow.created_at))
        .where(SubmissionRow.status.in_(unfinished), SubmissionRow.lane.is_(None), _HAS_AUTHOR)
        .group_by(SubmissionRow.status, SubmissionRow.mode)
    ).all()

    moment = shared_now(session)
    empty = {(status, mode): Backlog() for status in unfinished for mode in Mode}
    return empty | {(status, mode): Backlog(count, moment - oldest) for status, mode, count, oldest in rows}


def in_background(session: Session) -> int:
    """How many copies for regrades, model solutions and items of batches are queued."""
    every = select(func.count()).where(SubmissionRow.status == Status.QUEUED).scalar_subquery()
    of_users = select(func.count()).where(lanes.IS_ALONE, _HAS_AUTHOR).scalar_subquery()
    return int(session.scalars(select(every - of_users)).one())


def recent_verdicts(session: Session, period: timedelta) -> dict[Verdict, int]:
    counts = session.execute(
        select(SubmissionRow.verdict, func.count())
        .where(SubmissionRow.finished_at > shared_now(session) - period)
        .group_by(SubmissionRow.verdict)
    )
    return dict.fromkeys(Verdict, 0) | {verdict: count for verdict, count in counts if verdict}


def recent_durations(session: Session, period: timedelta, limit: int) -> list[Durations]:
    """Of the last `limit` submissions that a worker took and that have a verdict."""
    rows = session.execute(
        select(SubmissionRow.created_at, SubmissionRow.started_at, SubmissionRow.finished_at)
        .where(SubmissionRow.finished_at > shared_now(session) - period, SubmissionRow.verdict.is_not(None))
        .where(_HAS_AUTHOR)
        .order_by(SubmissionRow.finished_at.desc())
        .limit(limit)
    )
    return [Durations(start - made, end - start) for made, start, end in rows if start and end]


def _worker(row: WorkerRow, silence: timedelta, running: list[Running]) -> Worker:
    if row.fault is not None:
        state = WorkerState.FAULT
    elif silence >= heartbeats.SILENCE:
        state = WorkerState.SILENT
    elif row.is_draining:
        state = WorkerState.DRAINING
    else:
        state = WorkerState.BUSY if running else WorkerState.IDLE
    return Worker(row.name, row.abilities, state, row.fault, silence, running)
