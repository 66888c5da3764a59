"""Each user's best time, for one version of a problem on one model of GPU."""

from datetime import datetime
from itertools import groupby

from sqlalchemy import func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from grader.frozen import Frozen
from grader.results import Mode, Result, Verdict
from store.models import BestTimeRow, SubmissionRow, UserRow


class Entry(Frozen):
    rank: int
    user: str
    median_us: float
    spread_us: float
    submitted_at: datetime


class Board(Frozen):
    gpu: str
    entries: tuple[Entry, ...]


def consider(session: Session, submission: SubmissionRow, result: Result) -> None:
    """Keep the result's time if it can be trusted and is its author's best."""
    if submission.mode != Mode.SUBMIT or result.verdict != Verdict.ACCEPTED:
        return
    if not (result.timing and result.timing.ranked and result.device and result.device.sandboxed):
        return

    key = {
        "problem": submission.problem,
        "problem_version": submission.problem_version,
        "gpu": result.timing.gpu,
        "user_id": submission.user_id,
    }
    time = {
        "submission_number": submission.number,
        "median_us": result.timing.median_us,
        "spread_us": result.timing.spread_us,
        "submitted_at": submission.created_at,
    }
    on_sqlite = session.get_bind().dialect.name == "sqlite"
    insert = sqlite.insert(BestTimeRow) if on_sqlite else postgresql.insert(BestTimeRow)
    is_faster = BestTimeRow.median_us > result.timing.median_us
    session.execute(
        insert.values(key | time).on_conflict_do_update(index_elements=list(key), set_=time, where=is_faster)
    )


def boards(session: Session, problem: str, problem_version: str, limit: int) -> tuple[Board, ...]:
    """The `limit` fastest users on each GPU. Of two equal times, the earlier one ranks first."""
    order = (BestTimeRow.median_us, BestTimeRow.submission_number)
    rank = func.row_number().over(partition_by=BestTimeRow.gpu, order_by=order)
    ranked = (
        select(BestTimeRow, UserRow.name, rank.label("rank"))
        .join(UserRow)
        .where(BestTimeRow.problem == problem, BestTimeRow.problem_version == problem_version)
        .subquery()
    )
    rows = session.execute(select(ranked).where(ranked.c.rank <= limit).order_by(ranked.c.gpu, ranked.c.rank))

    return tuple(
        Board(
            gpu=gpu,
            entries=tuple(
                Entry(
                    rank=row.rank,
                    user=row.name,
                    median_us=row.median_us,
                    spread_us=row.spread_us,
                    submitted_at=row.submitted_at,
                )
                for row in group
            ),
        )
        for gpu, group in groupby(rows, key=lambda row: row.gpu)
    )
