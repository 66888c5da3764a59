"""Each user's best time in each language, for one version of a problem on one model of GPU, by one clock."""

import math
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from pydantic import Field
from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from grader.frozen import Frozen
from grader.languages import Language
from grader.results import Clock, Mode, Timing, Verdict
from store.models import BestTimeRow, Role, SubmissionRow, UserRow
from store.upsert import upsert

_ANONYMOUS = "(anonymous)"


class Entry(Frozen):
    rank: int
    tied: bool
    user: str
    own: bool = Field(False, exclude=True)
    language: Language
    median_us: float
    spread_us: float
    submitted_at: datetime


class Board(Frozen):
    gpu: str
    clock: Clock
    entries: tuple[Entry, ...]


class _Time(NamedTuple):
    name: str
    is_anonymous: bool
    gpu: str
    clock: Clock
    language: Language
    median_us: float
    spread_us: float
    submitted_at: datetime


def consider(session: Session, submission: SubmissionRow, timed_by: SubmissionRow | None = None) -> None:
    """Keep its time if that can be trusted and is its author's best. `timed_by` is a copy of it."""
    timed = timed_by or submission
    if submission.user_id is None or submission.mode != Mode.SUBMIT or timed.verdict != Verdict.ACCEPTED:
        return
    if not (timed.ranked and timed.result and (timing := timed.result.timing)):
        return
    if session.scalar(select(UserRow.role).filter_by(id=submission.user_id)) is Role.SERVICE:
        return

    key = {
        "problem": submission.problem,
        "problem_version": submission.problem_version,
        "gpu": timing.gpu,
        "clock": timing.clock,
        "language": submission.language,
        "user_id": submission.user_id,
    }
    time = {
        "submission_number": submission.number,
        "median_us": timing.median_us,
        "spread_us": timing.spread_us,
        "submitted_at": submission.created_at,
    }
    upsert(session, BestTimeRow, key, time, only_if=BestTimeRow.median_us > timing.median_us)


def rebuild(session: Session, problem: str, user_ids: Collection[int]) -> None:
    """After results have been replaced."""
    session.execute(delete(BestTimeRow).filter_by(problem=problem).where(BestTimeRow.user_id.in_(user_ids)))

    row = SubmissionRow
    place = func.row_number().over(
        partition_by=(row.user_id, row.problem_version, row.gpu, row.clock, row.language),
        order_by=(row.median_us, row.number),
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
    language: Language | None = None,
) -> tuple[Board, ...]:
    """The `limit` fastest users on each GPU after `offset`, and the user named `also` wherever they stand.

    The present clock's boards come first. Of two equal times, the earlier does.
    """
    row = BestTimeRow
    columns = (UserRow.name, UserRow.is_anonymous, *(getattr(row, name) for name in _Time._fields[2:]))
    query = _on_boards(problem, problem_version, *columns).order_by(
        row.clock != Clock.PROFILER, row.gpu, row.median_us, row.submission_number
    )
    rows = session.connection().execute(query.where(row.language == language) if language else query)

    def entries(times: Iterable[_Time]) -> Iterator[Entry]:
        place = 0
        for tie in _ties(_each_users_first(times)):
            rank = place + 1
            for time in tie:
                if time.name == also or (offset <= place and (limit is None or place < offset + limit)):
                    yield Entry(
                        rank=rank,
                        tied=len(tie) > 1,
                        user=_ANONYMOUS if time.is_anonymous else _public(time.name),
                        own=time.name == also,
                        language=time.language,
                        median_us=time.median_us,
                        spread_us=time.spread_us,
                        submitted_at=time.submitted_at,
                    )
                place += 1

    by_board = groupby(map(_Time._make, rows), attrgetter("gpu", "clock"))
    return tuple(
        Board(gpu=gpu, clock=clock, entries=tuple(entries(times))) for (gpu, clock), times in by_board
    )


def times_of_others(
    session: Session, problem: str, problem_version: str, like: Timing, user_id: int
) -> list[float]:
    best = func.min(BestTimeRow.median_us)
    others = _on_boards(problem, problem_version, best).where(
        BestTimeRow.gpu == like.gpu, BestTimeRow.clock == like.clock, UserRow.id != user_id
    )
    return list(session.scalars(others.group_by(UserRow.id).order_by(best)))


def _on_boards(problem: str, problem_version: str, *columns: Any) -> Select[Any]:
    row = BestTimeRow
    query = select(*columns).join_from(row, UserRow)
    return query.where(row.problem == problem, row.problem_version == problem_version, ~UserRow.is_suspended)


def _public(name: str) -> str:
    """Boards are open to all, and a roster can name accounts by their email addresses."""
    before, at, _ = name.partition("@")
    return f"{before}@…" if at else name


def _each_users_first(times: Iterable[_Time]) -> Iterable[_Time]:
    firsts: dict[str, _Time] = {}
    for time in times:
        firsts.setdefault(time.name, time)
    return firsts.values()


def _ties(fastest_first: Iterable[_Time]) -> list[list[_Time]]:
    """A time shares the rank of a faster one if it lies within that one's spread.

    Only the spread of the fastest in a tie counts, so ties do not chain and a noisy kernel gains nothing.
    """
    ties: list[list[_Time]] = []
    reach = -math.inf
    for time in fastest_first:
        if time.median_us > reach:
            reach = time.median_us + time.spread_us
            ties.append([])
        ties[-1].append(time)
    return ties
