"""Which queued submission a worker takes next.

Runs and Submits wait in two lines. In each, users take turns: one who has just been served goes to the back.
A worker prefers Runs, except after several in a row. It serves no user twice in a row while another waits.
A regrade's copies come after all of that. A model solution comes first: it is timed only once, and grades
wait for it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, Subquery, case, false, func, or_, select, true, tuple_
from sqlalchemy.orm import Session, aliased

from grader.results import Mode
from store import heartbeats
from store.abilities import Abilities
from store.models import ModelTimeRow, Status, SubmissionRow, TurnRow
from store.upsert import upsert

RUNS_IN_A_ROW = 3


@dataclass(frozen=True)
class Streak:
    """What a worker has taken lately."""

    last_user_id: int | None = None
    runs: int = 0

    def after(self, user_id: int | None, mode: Mode) -> "Streak":
        return Streak(user_id, self.runs + 1 if mode is Mode.RUN else 0)


def suits(workers: Iterable[Abilities], row: type[SubmissionRow] = SubmissionRow) -> ColumnElement[bool]:
    """Whether any of the workers can take a submission."""
    # Most workers are alike, so this keeps the statement short.
    kinds = {worker.model_dump_json(): worker for worker in workers}.values()
    return or_(
        false(),
        *(
            row.language.in_(kind.languages)
            & tuple_(row.problem, row.problem_version).in_(list(kind.problem_versions.items()))
            & (row.wanted_gpu.is_(None) | (row.wanted_gpu == kind.device.name))
            for kind in kinds
        ),
    )


def next_for(session: Session, abilities: Abilities, streak: Streak) -> Select[int]:
    """Selects and locks the number of the submission that a worker should take, if there is one."""
    row = aliased(SubmissionRow)
    preferred = Mode.RUN if streak.runs < RUNS_IN_A_ROW else Mode.SUBMIT
    order = (
        row.number.not_in(select(ModelTimeRow.submission_number)),
        row.user_id.is_(None),
        row.attempts == 0,
        func.coalesce(row.user_id, -1) == (streak.last_user_id or 0),
        row.mode != preferred,
        _waiting_since(row),
        row.number,
    )
    line = _queued(row, row.number).where(suits([abilities], row), _is_not_for_a_gpu(session, abilities, row))
    return line.order_by(*order).limit(1).with_for_update(skip_locked=True, of=row)


def note_turn(session: Session, taken: SubmissionRow) -> None:
    if taken.user_id is not None:
        turn = {"user_id": taken.user_id, "mode": taken.mode}
        upsert(session, TurnRow, turn, {"taken_at": taken.started_at})


@cache
def positions() -> Subquery:
    """Users' queued submissions with their `position`, as if one worker took all, Runs first.

    Joining this to the submissions can take quadratic time, when the planner still thinks the queue is empty.
    """
    row = aliased(SubmissionRow)
    waiting = _queued(
        row,
        row.number,
        row.id,
        row.revision,
        (row.attempts == 0).label("is_new"),
        (row.mode == Mode.SUBMIT).label("is_submit"),
        func.row_number().over(partition_by=(row.user_id, row.mode), order_by=row.number).label("round"),
        _waiting_since(row).label("since"),
    )

    number, id_, revision, *order = waiting.where(row.user_id.is_not(None)).subquery().c
    position = func.row_number().over(order_by=(*order, number)).label("position")
    return select(number, id_, revision, position).subquery()


def _queued(row: type[SubmissionRow], *columns: Any) -> Select[Any]:
    last_turn = (TurnRow.user_id == row.user_id) & (TurnRow.mode == row.mode)
    return select(*columns).outerjoin_from(row, TurnRow, last_turn).where(row.status == Status.QUEUED)


def _waiting_since(row: type[SubmissionRow]) -> ColumnElement[datetime]:
    return case((TurnRow.taken_at > row.created_at, TurnRow.taken_at), else_=row.created_at)


def _is_not_for_a_gpu(
    session: Session, abilities: Abilities, row: type[SubmissionRow]
) -> ColumnElement[bool]:
    """The interpreter's verdict is the weaker, so it leaves a Submit to any live GPU that can take it."""
    if abilities.device.kind == "gpu":
        return true()

    gpus = (worker for worker in heartbeats.live(session) if worker.device.kind == "gpu")
    return (row.mode == Mode.RUN) | ~suits(gpus, row)
