"""Replacing the result of a finished submission with that of a copy, and keeping the earlier one."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from grader.frozen import Frozen
from grader.results import Result
from store import leaderboard, queue, submissions
from store.clock import shared_now
from store.models import EarlierResultRow, SubmissionRow
from store.submissions import Submission


class EarlierResult(Frozen):
    problem_version: str
    replaced_at: datetime
    result: Result


def queue_copy(session: Session, number: int, problem_version: str, wanted_gpu: str | None) -> int:
    """Returns the copy's number. It has the same seed, so a case that has not changed has the same values."""
    kept = (SubmissionRow.problem, SubmissionRow.language, SubmissionRow.source, SubmissionRow.seed)
    original = session.execute(select(*kept).filter_by(number=number)).one()
    return submissions.add_in_background(
        session, problem_version=problem_version, wanted_gpu=wanted_gpu, **original._asdict()
    )


def replace_results(session: Session, copies: Mapping[int, int]) -> None:
    """`copies` gives for a submission's number that of its finished copy."""
    moment = shared_now(session)
    outcome = select(SubmissionRow.problem_version, SubmissionRow.result)

    standings: set[Any] = set()
    for number, copy_number in copies.items():
        version, result = session.execute(outcome.filter_by(number=number).with_for_update()).one()
        session.add(
            EarlierResultRow(
                submission_number=number, replaced_at=moment, problem_version=version, result=result
            )
        )

        version, result = session.execute(outcome.filter_by(number=copy_number)).one()
        assert result is not None
        replaced = (
            update(SubmissionRow)
            .filter_by(number=number)
            .values(revision=SubmissionRow.revision + 1, problem_version=version, **queue.columns_of(result))
        )
        standings.add(
            tuple(session.execute(replaced.returning(SubmissionRow.user_id, SubmissionRow.problem)).one())
        )

    for user_id, problem in standings:
        leaderboard.rebuild(session, user_id, problem)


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
