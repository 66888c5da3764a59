"""Which queued submission a worker takes next.

Users share the workers by time. The submission that has been due for longest goes next, and one is due when
it arrives, or when the time that its author has used has faded (`store.usage`) if that is later. Time is
charged as a job ends, so until then its author yields to those who hold fewer workers.

Someone is watching a Run, so one that is due goes before the Submits, except after several in a row.
A regrade's copies come after all of that. A model solution comes first: it is timed only once, and grades
wait for it. Service accounts come last, and share what is left by time too.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    Subquery,
    bindparam,
    case,
    false,
    func,
    or_,
    select,
    true,
    tuple_,
)
from sqlalchemy.orm import Session, aliased

from grader.results import Mode
from store import heartbeats, lanes
from store.abilities import Abilities
from store.batch_tables import BatchItemRow, BatchRow
from store.columns import Moment, now
from store.models import ModelTimeRow, Role, Status, SubmissionRow, TurnRow, UserRow

RUNS_IN_A_ROW = 3

_MOST_RIVALS = 100
"""How many workers can claim at the same instant, and each get a submission."""

_HOLDERS = (
    select(SubmissionRow.user_id, func.count().label("workers"))
    .where(SubmissionRow.status == Status.RUNNING)
    .group_by(SubmissionRow.user_id)
    .subquery()
)
_WORKERS_HELD = func.coalesce(_HOLDERS.c.workers, 0)
_IS_SERVICE = BatchRow.id.is_not(None) | UserRow.id.is_not(None)


def suits(workers: Iterable[Abilities], row: type[SubmissionRow] = SubmissionRow) -> ColumnElement[bool]:
    """Whether any of the workers can take a submission."""
    # Most workers are alike, so this keeps the statement short.
    kinds = {worker.model_dump_json(): worker for worker in workers}.values()
    return or_(
        false(),
        *(
            row.language.in_(kind.languages)
            & tuple_(row.problem, row.problem_version).in_(kind.gradable)
            & (row.wanted_gpu.is_(None) | (row.wanted_gpu == kind.device.name))
            for kind in kinds
        ),
    )


def next_for(
    session: Session, abilities: Abilities, moment: datetime, runs_in_a_row: int, for_services: bool = True
) -> Iterator[Select[int]]:
    """What a worker should take, the best first. Each selects and locks a number, unless it is taken."""
    row = lanes.fronts(session)
    runs_first = [~_is_due_run(row, moment)] if runs_in_a_row < RUNS_IN_A_ROW else []
    order = (
        row.number.not_in(select(ModelTimeRow.submission_number)),
        _IS_SERVICE,
        ~_IS_SERVICE & row.user_id.is_(None),
        row.attempts == 0,
        _WORKERS_HELD,
        *runs_first,
        _due_at(row),
        row.number,
    )
    line = _with_owners(row, row.number, row.lane)
    line = line.where(suits([abilities], row), _is_not_for_a_gpu(session, abilities, row))
    if not for_services:
        line = line.where(~_IS_SERVICE)

    alone = aliased(SubmissionRow)
    for number, lane in session.execute(line.order_by(*order).limit(_MOST_RIVALS)).all():
        first = lanes.in_order(lane) if lane else select(alone.number).where(alone.number == number)
        yield first.filter_by(status=Status.QUEUED).limit(1).with_for_update(skip_locked=True)


@cache
def positions() -> Subquery:
    """Users' queued submissions with their `position`, as if one worker took all and each took equally long.

    Joining this to the submissions can take quadratic time, when the planner still thinks the queue is empty.
    """
    row = SubmissionRow
    can_wait = ~_is_due_run(row, bindparam("moment", callable_=now, type_=Moment(), unique=True))
    own_place = func.row_number().over(partition_by=row.user_id, order_by=(can_wait, row.number))
    waiting = _with_owners(
        row,
        row.number,
        row.id,
        row.revision,
        _IS_SERVICE.label("is_service"),
        (row.attempts == 0).label("is_new"),
        (own_place + _WORKERS_HELD).label("round"),
        can_wait.label("can_wait"),
        _due_at(row).label("due_at"),
    )

    number, id_, revision, *order = waiting.where(lanes.IS_ALONE, row.user_id.is_not(None)).subquery().c
    position = func.row_number().over(order_by=(*order, number)).label("position")
    return select(number, id_, revision, position).subquery()


def _with_owners(row: type[SubmissionRow], *columns: Any) -> Select[*tuple[Any, ...]]:
    owner = func.coalesce(row.user_id, BatchRow.user_id)
    return (
        select(*columns)
        .outerjoin_from(row, BatchItemRow, BatchItemRow.submission_number == row.number)
        .outerjoin(BatchRow, BatchRow.id == BatchItemRow.batch_id)
        .outerjoin(UserRow, (UserRow.id == row.user_id) & (UserRow.role == Role.SERVICE))
        .outerjoin(TurnRow, TurnRow.user_id == owner)
        .outerjoin(_HOLDERS, _HOLDERS.c.user_id == row.user_id)
    )


def _due_at(row: type[SubmissionRow]) -> ColumnElement[datetime]:
    return case((TurnRow.due_at > row.created_at, TurnRow.due_at), else_=row.created_at)


def _is_due_run(row: type[SubmissionRow], moment: datetime | ColumnElement[datetime]) -> ColumnElement[bool]:
    return (row.mode == Mode.RUN) & (TurnRow.due_at.is_(None) | (TurnRow.due_at <= moment))


def _is_not_for_a_gpu(
    session: Session, abilities: Abilities, row: type[SubmissionRow]
) -> ColumnElement[bool]:
    """The virtual GPU times nothing, so it leaves a Submit to any live GPU that can take it."""
    if abilities.device.kind == "gpu":
        return true()

    gpus = (worker for worker in heartbeats.live(session) if worker.device.kind == "gpu")
    return (row.mode == Mode.RUN) | ~suits(gpus, row)
