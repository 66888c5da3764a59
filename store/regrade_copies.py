"""Replacing the result of a finished submission with that of a copy, and keeping the earlier one."""

import secrets
from datetime import datetime

from sqlalchemy import (
    ColumnElement,
    Index,
    Select,
    Text,
    cast,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)
from sqlalchemy.orm import Session, aliased

from grader.frozen import Frozen
from grader.results import Result
from store import leaderboard, listings, outcomes, queue
from store.batch_tables import BatchItemRow
from store.clock import shared_now
from store.columns import Moment
from store.course_tables import RegradeItemRow
from store.models import BestTimeRow, EarlierResultRow, ModelTimeRow, SubmissionRow
from store.submissions import Submission

# Deleting a copy searches these for rows that refer to it.
Index(None, BestTimeRow.submission_number)
Index(None, ModelTimeRow.submission_number)
Index(None, RegradeItemRow.submission_number)
Index(None, RegradeItemRow.copy_number)


class EarlierResult(Frozen):
    problem_version: str
    replaced_at: datetime
    result: Result


def queue_copies(
    session: Session,
    assignment_id: int,
    which: ColumnElement[bool],
    problem_version: str,
    wanted_gpu: ColumnElement[str | None],
) -> Select[int, int]:
    """Returns a query for the numbers of each original and its copy.

    A copy has the same seed, so a case that has not changed has the same values. All of this module works in
    a few statements, since SQLite holds up every other writer meanwhile.
    """
    row, copy = SubmissionRow, aliased(SubmissionRow)
    copy_id = literal(secrets.token_hex(4)) + row.id
    demands = (row.problem, row.language, row.mode, func.coalesce(wanted_gpu, ""))
    lane = sum((" " + cast(each, Text) for each in demands), literal(f"copies {problem_version}"))
    values = {
        **{name: getattr(row, name) for name in ("problem", "language", "mode", "source", "seed")},
        "id": copy_id,
        "problem_version": literal(problem_version),
        "wanted_gpu": wanted_gpu,
        "lane": lane,
        "created_at": literal(shared_now(session), Moment),
    }
    originals = select(*values.values()).select_from(outcomes.submissions_for(assignment_id)).where(which)
    session.execute(insert(row).from_select(list(values), originals.order_by(row.number)))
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
    listings.share(session, pairs)

    # What the regrade changed is shown from the copies' other columns.
    emptied = update(row).where(row.number.in_(select(copy_number))).values(result=None, source="")
    session.connection().execute(emptied)

    authors = session.scalars(select(row.user_id).where(row.number == number).distinct()).all()
    leaderboard.rebuild(session, problem, [author for author in authors if author])


def free_discarded(session: Session) -> None:
    """Delete the background submissions that nothing needs now. A worker that has one loses its lease."""
    number = SubmissionRow.number
    is_copy = exists().where(RegradeItemRow.copy_number == number)
    is_model = exists().where(ModelTimeRow.submission_number == number)
    is_retiming = exists().where(BestTimeRow.retiming_number == number)
    is_item = exists().where(BatchItemRow.submission_number == number)

    session.connection().execute(
        delete(SubmissionRow).where(
            SubmissionRow.user_id.is_(None), ~is_copy, ~is_model, ~is_retiming, ~is_item
        )
    )
    listings.free_unused(session)


def earlier_results(session: Session, submission: Submission) -> list[EarlierResult]:
    """The latest first."""
    rows = session.scalars(
        select(EarlierResultRow)
        .join(SubmissionRow)
        .where(SubmissionRow.id == submission.id)
        .order_by(-EarlierResultRow.id)
    )
    return [
        EarlierResult(
            problem_version=row.problem_version,
            replaced_at=row.replaced_at,
            result=listings.whole(session, row.result),
        )
        for row in rows.all()
    ]
