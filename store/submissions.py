"""Submissions as their authors see them. `store.queue` moves them from state to state."""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from grader.languages import Language
from grader.results import CaseResult, Mode, Result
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
    status: Status
    revision: int
    queue_position: int | None
    """While it is queued. The next to be graded has 1."""

    created_at: datetime
    finished_at: datetime | None
    cases: tuple[CaseResult, ...]
    """While it runs, the cases finished so far."""

    result: Result | None


@dataclass(frozen=True)
class Stamp:
    """Enough of a submission's state to tell whether a client has news to hear."""

    revision: int
    queue_position: int | None

    def is_later_than(self, other: "Stamp") -> bool:
        if self.revision == other.revision and self.queue_position and other.queue_position:
            return self.queue_position < other.queue_position
        return self.revision > other.revision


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
    )
    session.add(row)
    session.flush()
    return _submission(session, row, author, cases=())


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
    if not reader.is_staff:
        query = query.where(SubmissionRow.user_id == reader.id)

    rows = session.execute(query.where(SubmissionRow.id == submission_id)).all()
    if not rows:
        return None

    # A case that has passed can still fail a later check, and is then reported again.
    latest = {(case.kind, case.name): case for _, _, case in rows if case is not None}
    row, author, _ = rows[0]
    return _submission(session, row, User(author.id, author.name, author.role), tuple(latest.values()))


def source(session: Session, submission: Submission) -> str:
    return session.scalars(select(SubmissionRow.source).where(SubmissionRow.id == submission.id)).one()


def inputs(session: Session, submission: Submission) -> dict[str, JsonValue] | None:
    return session.scalar(select(SubmissionRow.inputs).where(SubmissionRow.id == submission.id))


def stamps(session: Session, submission_ids: Collection[str]) -> dict[str, Stamp]:
    position = func.row_number().over(order_by=SubmissionRow.number).label("position")
    queued = select(SubmissionRow.number, position).where(SubmissionRow.status == Status.QUEUED).subquery()
    query = (
        select(SubmissionRow.id, SubmissionRow.revision, queued.c.position)
        .outerjoin(queued, queued.c.number == SubmissionRow.number)
        .where(SubmissionRow.id.in_(submission_ids))
    )
    return {row.id: Stamp(row.revision, row.position) for row in session.execute(query)}


def _queue_position(session: Session, row: SubmissionRow) -> int | None:
    if row.status != Status.QUEUED:
        return None

    ahead = select(func.count()).where(
        SubmissionRow.status == Status.QUEUED, SubmissionRow.number < row.number
    )
    return session.scalars(ahead).one() + 1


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
        status=row.status,
        revision=row.revision,
        queue_position=_queue_position(session, row),
        created_at=row.created_at,
        finished_at=row.finished_at,
        cases=row.result.cases if row.result else cases,
        result=row.result,
    )
