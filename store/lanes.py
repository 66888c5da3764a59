"""What keeps the cost of the queue from growing with its length.

Batches and regrades queue thousands of submissions at once. Those of one owner that ask the same of a worker
form a lane, and are taken in their order. So the first of a lane can stand for all of it.

The queries here can be answered by one index alone. A planner that still thinks the queue is short, as it
does just after a batch has come, then has no worse way to choose.
"""

from typing import TypeVar

from sqlalchemy import ColumnElement, ScalarSelect, Select, SQLColumnExpression, literal, select
from sqlalchemy.orm import Session, aliased

from store.models import Status, SubmissionRow

Value = TypeVar("Value")

_LANE = aliased(SubmissionRow)
_LIGHT_COLUMNS = (
    *("number", "user_id", "lane", "attempts", "created_at", "stranded_at"),
    *("problem", "problem_version", "language", "mode", "wanted_gpu"),
)

IS_ALONE = (SubmissionRow.status == Status.QUEUED) & SubmissionRow.lane.is_(None)


def fronts(session: Session) -> type[SubmissionRow]:
    """The queued submissions that are in no lane or first in theirs, with the columns that place them."""
    numbers = session.scalars(_FIRST_NUMBERS).all()
    columns = (getattr(SubmissionRow, name) for name in _LIGHT_COLUMNS)
    found = select(*columns).where(IS_ALONE | SubmissionRow.number.in_(numbers))

    # Or a condition on the problem could be answered from the problem's whole history.
    return aliased(SubmissionRow, found.cte("fronts").prefix_with("MATERIALIZED"))


def in_order(lane: str) -> Select[int]:
    """The numbers of a lane's queued submissions."""
    # With an equality, PostgreSQL may walk the primary key for the order.
    return _queued(_LANE.number, _LANE.lane.between(lane, lane))


def _queued(column: SQLColumnExpression[Value], which: ColumnElement[bool]) -> Select[Value]:
    return select(column).where(_LANE.status == Status.QUEUED, which).order_by(_LANE.lane, _LANE.number)


def _first_numbers() -> Select[int]:
    """Neither database skips from one value in an index to the next unless it is told how."""

    def after(lane: ColumnElement[str]) -> ScalarSelect[str | None]:
        return _queued(_LANE.lane, _LANE.lane > lane).limit(1).scalar_subquery()

    lanes = select(after(literal("")).label("lane")).cte("lanes", recursive=True)
    lanes = lanes.union_all(select(after(lanes.c.lane)).where(lanes.c.lane.is_not(None)))

    first = _queued(_LANE.number, _LANE.lane >= lanes.c.lane).limit(1).scalar_subquery()
    return select(first).where(lanes.c.lane.is_not(None))


_FIRST_NUMBERS = _first_numbers()
