"""Each user's best time, for one version of a problem on one model of GPU."""

import math
from collections.abc import Iterable
from datetime import datetime
from itertools import groupby

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.frozen import Frozen
from grader.results import Mode, Result, Verdict
from store.models import BestTimeRow, SubmissionRow, UserRow
from store.upsert import upsert


class Entry(Frozen):
    rank: int
    tied: bool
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
    upsert(session, BestTimeRow, key, time, only_if=BestTimeRow.median_us > result.timing.median_us)


def boards(
    session: Session, problem: str, problem_version: str, limit: int | None = None, offset: int = 0
) -> tuple[Board, ...]:
    """The `limit` fastest users on each GPU, after `offset`. Of two equal times, the earlier comes first."""
    rows = session.execute(
        select(BestTimeRow, UserRow.name)
        .join(UserRow)
        .where(BestTimeRow.problem == problem, BestTimeRow.problem_version == problem_version)
        .order_by(BestTimeRow.gpu, BestTimeRow.median_us, BestTimeRow.submission_number)
    )
    return tuple(
        Board(gpu=gpu, entries=_ranked((time, name) for time, name in group)[offset:][:limit])
        for gpu, group in groupby(rows, key=lambda row: row[0].gpu)
    )


def _ranked(fastest_first: Iterable[tuple[BestTimeRow, str]]) -> tuple[Entry, ...]:
    """A time shares the rank of a faster one if it lies within that one's spread.

    Only the spread of the fastest in a tie counts, so ties do not chain and a noisy kernel gains nothing.
    """
    ties: list[list[tuple[BestTimeRow, str]]] = []
    reach = -math.inf
    for time, name in fastest_first:
        if time.median_us > reach:
            reach = time.median_us + time.spread_us
            ties.append([])
        ties[-1].append((time, name))

    entries: list[Entry] = []
    for tie in ties:
        rank = len(entries) + 1
        entries += (
            Entry(
                rank=rank,
                tied=len(tie) > 1,
                user=name,
                median_us=time.median_us,
                spread_us=time.spread_us,
                submitted_at=time.submitted_at,
            )
            for time, name in tie
        )
    return tuple(entries)
