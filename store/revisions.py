"""Replacing the result of a finished submission with that of a copy, and keeping the earlier one."""

import secrets
from datetime import datetime

from sqlalchemy import ColumnElement, Select, insert, literal, select, update
from sqlalchemy.orm import Session, aliased

from grader.frozen import Frozen
from grader.results import Result
from store import leaderboard, queue
from store.clock import shared_now
from store.columns import Moment
from store.models import EarlierResultRow, SubmissionRow
from store.submissions import Submission


class EarlierResult(Frozen):
    problem_version: str
    replaced_at: datetime
    result: Result


def queue_copies(
    session: Session, which: ColumnElement[bool], problem_version: str, wanted_gpu: ColumnElement[str | None]
) -> Select[int, int]:
    """Returns a query for the numbers of each original and its copy.

    A copy has the same seed, so a case that has not changed has the same values. All of this module works in
    a few statements, since SQLite holds up every other writer meanwhile.
    """
    row, copy = SubmissionRow, aliased(SubmissionRow)
    copy_id = literal(secrets.token_hex(4)) + row.id
    values = {
        **{name: getattr(row, name) for name in ("problem", "language", "mode", "source", "seed")},
        "id": copy_id,
        "problem_version": literal(problem_version),
        "wanted_gpu": wanted_gpu,
        "created_at": literal(shared_now(session), Moment),
    }
    session.execute(
        insert(row).from_select(list(values), select(*values.values()).where(which).order_by(row.number))
    )
    return select(row.number, copy.number).join(copy, copy.id == copy_id).where(which)


def replace_results(session: Session, pairs: Select[int, int], problem: str) -> None:
    """`pairs` selects the number of each submission to `problem`, and that of its finished copy."""
    row, copy = SubmissionRow, aliased(SubmissionRow)
    number, copy_number = pairs.subquery().c

    earlier = select(row.number, literal(shared_now(session), Moment), row.problem_version, row.result)
    columns = ("submission_number", "replaced_at", "problem_version", "result")
    session.execute(insert(EarlierResultRow).from_select(columns, earlier.where(row.number == number)))

    outcome = {name: getattr(copy, name) for name in ("problem_version", *queue.RESULT_COLUMNS)}
    replaced = update(row).where(row.number == number, copy.number == copy_number)
    session.connection().execute(replaced.values(revision=row.revision + 1, **outcome))

    authors = session.scalars(select(row.user_id).where(row.number == number).distinct()).all()
    leaderboard.rebuild(session, problem, [author for author in authors if author])


def earlier_results(session: Session, submission: Submission) -> list[EarlierResult]:
    """The latest first."""
    rows = session.scalars(
        select(EarlierResultRow)
        .join(SubmissionRow)
        .where(SubmissionRow.id == submission.id)
        .order_by(-EarlierResultRow.id)
    )
    return [
        EarlierResult(problem_version=row.problem_version, replaced_at=row.replaced_at, result=row.result)
        for row in rows
    ]
