"""Each user's best time, for one version of a problem on one model of GPU."""

import math
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import groupby
from operator import itemgetter

from pydantic import Field
from sqlalchemy import Row, delete, func, select
from sqlalchemy.orm import Session

from grader.frozen import Frozen
from grader.results import Mode, Verdict
from store.models import BestTimeRow, SubmissionRow, UserRow
from store.upsert import upsert

_Time = Row[str, str, float, float, datetime]


class Entry(Frozen):
    rank: int
    tied: bool
    user: str
    own: bool = Field(False, exclude=True)
    median_us: float
    spread_us: float
    submitted_at: datetime


class Board(Frozen):
    gpu: str
    entries: tuple[Entry, ...]


def consider(session: Session, submission: SubmissionRow) -> None:
    """Keep its time if that can be trusted and is its author's best."""
    result = submission.result
    if submission.user_id is None or submission.mode != Mode.SUBMIT or submission.verdict != Verdict.ACCEPTED:
        return
    if not (submission.ranked and result and result.timing):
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
    upsert(session, BestTimeRow, key, time, only_if=BestTimeRow.median_us > result.timing.median_us)


def rebuild(session: Session, problem: str, user_ids: Collection[int]) -> None:
    """After results have been replaced."""
    session.execute(delete(BestTimeRow).filter_by(problem=problem).where(BestTimeRow.user_id.in_(user_ids)))

    row = SubmissionRow
    place = func.row_number().over(
        partition_by=(row.user_id, row.problem_version, row.gpu), order_by=(row.median_us, row.number)
    )
    timed = select(row.number, place).filter_by(problem=problem, mode=Mode.SUBMIT, ranked=True)
    number, rank = timed.where(row.user_id.in_(user_ids)).subquery().c
    for best in session.scalars(select(number).where(rank == 1)).all():
        consider(session, session.get_one(row, best, populate_existing=True))


def boards(
    session: Session,
    problem: str,
    problem_version: str,
    limit: int | None = None,
    offset: int = 0,
    also: str | None = None,
) -> tuple[Board, ...]:
    """The `limit` fastest users on each GPU after `offset`, and the user named `also` wherever they stand.

    Of two equal times, the earlier comes first.
    """
    rows = (
        session.connection()
        .execute(
            select(
                BestTimeRow.gpu,
                UserRow.name,
                BestTimeRow.median_us,
                BestTimeRow.spread_us,
                BestTimeRow.submitted_at,
            )
            .join(UserRow)
            .where(BestTimeRow.problem == problem, BestTimeRow.problem_version == problem_version)
            .order_by(BestTimeRow.gpu, BestTimeRow.median_us, BestTimeRow.submission_number)
        )
        .all()
    )

    def entries(times: Iterable[_Time]) -> Iterator[Entry]:
        place = 0
        for tie in _ties(times):
            rank = place + 1
            for _, name, median, spread, moment in tie:
                if name == also or (offset <= place and (limit is None or place < offset + limit)):
                    yield Entry(
                        rank=rank,
                        tied=len(tie) > 1,
                        user=_public(name),
                        own=name == also,
                        median_us=median,
                        spread_us=spread,
                        submitted_at=moment,
                    )
                place += 1

    return tuple(Board(gpu=gpu, entries=tuple(entries(times))) for gpu, times in groupby(rows, itemgetter(0)))


def times_of_others(
    session: Session, problem: str, problem_version: str, gpu: str, user_id: int
) -> list[float]:
    board = select(BestTimeRow.median_us).filter_by(problem=problem, problem_version=problem_version, gpu=gpu)
    return list(session.scalars(board.where(BestTimeRow.user_id != user_id).order_by(BestTimeRow.median_us)))


def _public(name: str) -> str:
    """Boards are open to all, and a roster can name accounts by their email addresses."""
    before, at, _ = name.partition("@")
    return f"{before}@…" if at else name


def _ties(fastest_first: Iterable[_Time]) -> list[list[_Time]]:
    """A time shares the rank of a faster one if it lies within that one's spread.

    Only the spread of the fastest in a tie counts, so ties do not chain and a noisy kernel gains nothing.
    """
    ties: list[list[_Time]] = []
    reach = -math.inf
    for time in fastest_first:
        _, _, median, spread, _ = time
        if median > reach:
            reach = median + spread
            ties.append([])
        ties[-1].append(time)
    return ties
