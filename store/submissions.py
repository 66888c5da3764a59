"""Submissions as their authors see them. `store.queue` moves them from state to state."""

import re
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from pydantic import JsonValue
from sqlalchemy import insert, null, select
from sqlalchemy.orm import Session

from grader.languages import Language
from grader.results import CaseResult, Mode, Result
from store import listings, scheduling
from store.access import readable_by
from store.clock import shared_now
from store.models import ProgressRow, Status, SubmissionRow, UserRow
from store.users import User

_ID = re.compile(r"[0-9a-f]{24}")


@dataclass(frozen=True)
class Submission:
    """Has no seed, so that no page or response can show it."""

    id: str
    author: User
    problem: str
    problem_version: str
    language: Language
    mode: Mode
    wanted_gpu: str | None
    status: Status
    revision: int
    queue_position: int | None
    """While it is queued. The next to be graded has 1."""

    created_at: datetime
    finished_at: datetime | None
    cases: tuple[CaseResult, ...]
    """While it runs, the cases finished so far."""

    result: Result | None


class Stamp(NamedTuple):
    """Enough of a submission's state to tell whether a client has news to hear."""

    revision: int
    queue_position: int | None


class Retry(NamedTuple):
    """What makes a request safe to repeat."""

    key: str
    request_hash: str


class KeyReusedError(Exception):
    pass


def add(
    session: Session,
    author: User,
    *,
    problem: str,
    problem_version: str,
    language: Language,
    mode: Mode,
    source: str,
    inputs: dict[str, JsonValue] | None = None,
    wanted_gpu: str | None = None,
    retry: Retry | None = None,
    arrived_at: datetime | None = None,
) -> Submission:
    row = SubmissionRow(
        id=secrets.token_hex(12),
        user_id=author.id,
        problem=problem,
        problem_version=problem_version,
        language=language,
        mode=mode,
        source=source,
        inputs=inputs,
        seed=secrets.token_hex(16),
        created_at=arrived_at or shared_now(session),
        wanted_gpu=wanted_gpu,
        idempotency_key=retry.key if retry else None,
        request_hash=retry.request_hash if retry else None,
    )
    session.add(row)
    session.flush()
    return _submission(session, row, author, cases=())


def add_in_background(
    session: Session,
    *,
    problem: str,
    problem_version: str,
    language: Language,
    source: str,
    wanted_gpu: str,
) -> int:
    """Queue a Submit that has no author, and so appears in no list. Returns its number."""
    row = insert(SubmissionRow).values(
        id=secrets.token_hex(12),
        problem=problem,
        problem_version=problem_version,
        language=language,
        mode=Mode.SUBMIT,
        source=source,
        seed=secrets.token_hex(16),
        created_at=shared_now(session),
        wanted_gpu=wanted_gpu,
    )
    return session.scalars(row.returning(SubmissionRow.number)).one()


def find(session: Session, submission_id: str, reader: User) -> Submission | None:
    """None if there is no such submission, and also if the reader may not see it."""
    if not _ID.fullmatch(submission_id):
        return None

    # One statement, so that the cases belong to the revision that is read with them.
    query = (
        select(SubmissionRow, UserRow, ProgressRow.case)
        .join_from(SubmissionRow, UserRow)
        .outerjoin_from(SubmissionRow, ProgressRow)
        .order_by(ProgressRow.revision)
    )
    rows = session.execute(query.where(SubmissionRow.id == submission_id, readable_by(reader))).all()
    if not rows:
        return None

    # A case that has passed can still fail a later check, and is then reported again.
    latest = {(case.kind, case.name): case for _, _, case in rows if case is not None}
    row, author, _ = rows[0]
    return _submission(session, row, User.of(author), tuple(latest.values()))


def find_retried(session: Session, author: User, retry: Retry) -> Submission | None:
    """The submission made with this key. Raises `KeyReusedError` if that was by another request."""
    earlier = session.execute(
        select(SubmissionRow.id, SubmissionRow.request_hash).where(
            SubmissionRow.user_id == author.id, SubmissionRow.idempotency_key == retry.key
        )
    ).one_or_none()

    if earlier and earlier.request_hash != retry.request_hash:
        raise KeyReusedError
    return find(session, earlier.id, author) if earlier else None


def source(session: Session, submission: Submission) -> str:
    return session.scalars(select(SubmissionRow.source).where(SubmissionRow.id == submission.id)).one()


def inputs(session: Session, submission: Submission) -> dict[str, JsonValue] | None:
    return session.scalar(select(SubmissionRow.inputs).where(SubmissionRow.id == submission.id))


def unfinished_stamps(session: Session) -> dict[str, Stamp]:
    line = scheduling.positions()
    queued = select(line.c.id, line.c.revision, line.c.position)
    running = select(SubmissionRow.id, SubmissionRow.revision, null()).filter_by(status=Status.RUNNING)

    rows = session.connection().execute(queued.union_all(running)).all()
    return {id_: Stamp(revision, position) for id_, revision, position in rows}


def _queue_position(session: Session, row: SubmissionRow) -> int | None:
    if row.status != Status.QUEUED:
        return None

    line = scheduling.positions()
    # It has none if a worker has taken it just now.
    return session.scalar(select(line.c.position).where(line.c.number == row.number)) or 1


def _submission(
    session: Session, row: SubmissionRow, author: User, cases: tuple[CaseResult, ...]
) -> Submission:
    return Submission(
        id=row.id,
        author=author,
        problem=row.problem,
        problem_version=row.problem_version,
        language=row.language,
        mode=row.mode,
        wanted_gpu=row.wanted_gpu,
        status=row.status,
        revision=row.revision,
        queue_position=_queue_position(session, row),
        created_at=row.created_at,
        finished_at=row.finished_at,
        cases=row.result.cases if row.result else cases,
        result=listings.whole(session, row.result) if row.result else None,
    )
