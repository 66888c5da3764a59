"""Submissions as their authors see them. `store.queue` moves them from state to state."""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.results import CaseResult, Mode, Result
from store.models import ProgressRow, Role, Status, SubmissionRow
from store.users import User

_ID = re.compile(r"[0-9a-f]{24}")


@dataclass(frozen=True)
class Submission:
    """Has no seed, so that no page or response can show it."""

    id: str
    problem: str
    problem_version: str
    language: str
    mode: Mode
    status: Status
    revision: int
    created_at: datetime
    finished_at: datetime | None
    cases: tuple[CaseResult, ...]
    """While it runs, the cases finished so far."""

    result: Result | None


def add(
    session: Session,
    author: User,
    *,
    problem: str,
    problem_version: str,
    language: str,
    mode: Mode,
    source: str,
) -> Submission:
    row = SubmissionRow(
        id=secrets.token_hex(12),
        user_id=author.id,
        problem=problem,
        problem_version=problem_version,
        language=language,
        mode=mode,
        source=source,
        seed=secrets.token_hex(16),
    )
    session.add(row)
    session.flush()
    return _submission(row, cases=())


def find(session: Session, submission_id: str, reader: User) -> Submission | None:
    """None if there is no such submission, and also if the reader may not see it."""
    if not _ID.fullmatch(submission_id):
        return None

    # One statement, so that the cases belong to the revision that is read with them.
    query = select(SubmissionRow, ProgressRow.case).outerjoin(ProgressRow).order_by(ProgressRow.revision)
    if reader.role != Role.ADMIN:
        query = query.where(SubmissionRow.user_id == reader.id)

    rows = session.execute(query.where(SubmissionRow.id == submission_id)).all()
    if not rows:
        return None

    # A case that has passed can still fail a later check, and is then reported again.
    latest = {(case.kind, case.name): case for _, case in rows if case is not None}
    return _submission(rows[0][0], cases=tuple(latest.values()))


def source(session: Session, submission: Submission) -> str:
    return session.scalars(select(SubmissionRow.source).where(SubmissionRow.id == submission.id)).one()


def revisions(session: Session, submission_ids: Collection[str]) -> dict[str, int]:
    query = select(SubmissionRow.id, SubmissionRow.revision).where(SubmissionRow.id.in_(submission_ids))
    return {row.id: row.revision for row in session.execute(query)}


def _submission(row: SubmissionRow, cases: tuple[CaseResult, ...]) -> Submission:
    return Submission(
        id=row.id,
        problem=row.problem,
        problem_version=row.problem_version,
        language=row.language,
        mode=row.mode,
        status=row.status,
        revision=row.revision,
        created_at=row.created_at,
        finished_at=row.finished_at,
        cases=row.result.cases if row.result else cases,
        result=row.result,
    )
