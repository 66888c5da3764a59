"""Lists of past submissions, and what they add up to. No query here reads a source or a result."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, case, func, select, true
from sqlalchemy.orm import Session, aliased

from grader.languages import Language
from grader.results import Clock, Mode, Timing, Verdict
from store.access import readable_by
from store.models import Status, SubmissionRow, UserRow
from store.submissions import Submission
from store.users import User


class Progress(StrEnum):
    UNTRIED = "untried"
    TRIED = "tried"
    SOLVED = "solved"


@dataclass(frozen=True)
class PastSubmission:
    id: str
    author: str
    problem: str
    language: Language
    mode: Mode
    status: Status
    verdict: Verdict | None
    score: float | None
    gpu: str | None
    clock: Clock | None
    median_us: float | None
    created_at: datetime


_IS_SUBMIT = SubmissionRow.mode == Mode.SUBMIT
_SCORE = case(
    (SubmissionRow.verdict == Verdict.ACCEPTED, 1.0),
    (SubmissionRow.verdict.is_not(None), func.coalesce(SubmissionRow.partial_score, 0.0)),
)


def progress(session: Session, user: User, language: Language | None = None) -> dict[str, Progress]:
    """For each problem that the user has submitted to. Runs and failures of the platform do not count."""
    outcomes = session.execute(
        select(SubmissionRow.problem, SubmissionRow.verdict)
        .where(SubmissionRow.user_id == user.id, _IS_SUBMIT, SubmissionRow.verdict != Verdict.INTERNAL_ERROR)
        .where(SubmissionRow.language == language if language else true())
        .distinct()
    ).all()

    tried = {problem: Progress.TRIED for problem, _ in outcomes}
    return tried | {problem: Progress.SOLVED for problem, verdict in outcomes if verdict == Verdict.ACCEPTED}


def recent(
    session: Session,
    reader: User,
    limit: int,
    *,
    everyone: bool = False,
    problem: str | None = None,
    modes: Collection[Mode] = (Mode.SUBMIT,),
    before: str | None = None,
) -> list[PastSubmission]:
    """The reader's own, or all that they may read: the newest first, from the one after the id `before`."""
    conditions = [readable_by(reader) if everyone else SubmissionRow.user_id == reader.id]
    conditions.append(SubmissionRow.mode.in_(modes))
    if problem:
        conditions.append(SubmissionRow.problem == problem)
    if before:
        last_seen = aliased(SubmissionRow)
        number = select(last_seen.number).where(last_seen.id == before).scalar_subquery()
        conditions.append(SubmissionRow.number < number)
    return _newest(session, conditions, limit)


def count(session: Session, author: User) -> int:
    return session.scalars(select(func.count()).where(SubmissionRow.user_id == author.id)).one()


def last_accepted(session: Session, author: User, problem: str) -> str | None:
    return _last_id(session, author, problem, _IS_SUBMIT & (SubmissionRow.verdict == Verdict.ACCEPTED))


def was_accepted(session: Session, author: User, problem: str, source: str) -> bool:
    is_that = _IS_SUBMIT & (SubmissionRow.verdict == Verdict.ACCEPTED) & (SubmissionRow.source == source)
    return _last_id(session, author, problem, is_that) is not None


def last_sent(session: Session, author: User, problem: str) -> str | None:
    """In any mode."""
    return _last_id(session, author, problem, true())


def last_unfinished(session: Session, author: User, problem: str) -> str | None:
    return _last_id(session, author, problem, SubmissionRow.status.in_([Status.QUEUED, Status.RUNNING]))


def times_up_to(session: Session, submission: Submission, like: Timing, limit: int) -> list[PastSubmission]:
    """The author's times that can be compared with this submission's, ending with it."""
    conditions = [
        SubmissionRow.user_id == submission.author.id,
        SubmissionRow.problem == submission.problem,
        SubmissionRow.problem_version == submission.problem_version,
        SubmissionRow.gpu == like.gpu,
        SubmissionRow.clock == like.clock,
        SubmissionRow.created_at <= submission.created_at,
    ]
    return _newest(session, conditions, limit)[::-1]


def _last_id(session: Session, author: User, problem: str, condition: ColumnElement[bool]) -> str | None:
    found = _newest(
        session, [SubmissionRow.user_id == author.id, SubmissionRow.problem == problem, condition], 1
    )
    return found[0].id if found else None


def _newest(session: Session, conditions: list[ColumnElement[bool]], limit: int) -> list[PastSubmission]:
    query = select(
        SubmissionRow.id,
        UserRow.name.label("author"),
        SubmissionRow.problem,
        SubmissionRow.language,
        SubmissionRow.mode,
        SubmissionRow.status,
        SubmissionRow.verdict,
        _SCORE.label("score"),
        SubmissionRow.gpu,
        SubmissionRow.clock,
        SubmissionRow.median_us,
        SubmissionRow.created_at,
    ).join_from(SubmissionRow, UserRow)

    newest_first = query.where(*conditions).order_by(SubmissionRow.number.desc())
    return [PastSubmission(**row._asdict()) for row in session.execute(newest_first.limit(limit))]
