"""What a submission's result is worth to an assignment.

A regrade replaces the result that a submission shows. Other assignments may count the same submission, in a
closed course or under other staff, so each goes by its own latest regrade, and otherwise by the first result.
"""

from typing import Any

from sqlalchemy import (
    ColumnElement,
    Join,
    Select,
    SQLColumnExpression,
    case,
    exists,
    func,
    insert,
    literal,
    outerjoin,
    select,
)
from sqlalchemy.orm import Session, aliased

from store.course_tables import OutcomeRow
from store.models import SubmissionRow

_NAMES = [
    column.name
    for column in OutcomeRow.__table__.columns
    if column.name not in ("id", "submission_number", "assignment_id")
]
_COLUMNS = {
    name: case((OutcomeRow.id.is_(None), getattr(SubmissionRow, name)), else_=getattr(OutcomeRow, name))
    for name in _NAMES
}
_HELD = aliased(OutcomeRow)


def submissions_for(assignment_id: int) -> Join:
    """What a query selects from to use `column`."""
    return outerjoin(SubmissionRow, OutcomeRow, holds_for(assignment_id))


def holds_for(assignment_id: int | SQLColumnExpression[int]) -> ColumnElement[bool]:
    """The condition of an outer join from submissions to outcomes."""
    is_its_own = _HELD.assignment_id.is_(None) | (_HELD.assignment_id == assignment_id)
    latest = select(func.max(_HELD.id)).where(_HELD.submission_number == SubmissionRow.number, is_its_own)
    return OutcomeRow.id == latest.correlate_except(_HELD).scalar_subquery()


def column(name: str) -> ColumnElement[Any]:
    """In place of the submission's column of this name."""
    return _COLUMNS[name] if name in _COLUMNS else getattr(SubmissionRow, name).expression


def keep(session: Session, assignment_id: int, pairs: Select[int, int]) -> None:
    """Call it before the results are replaced. `pairs` selects the numbers of each original and its copy."""
    number, copy_number = pairs.subquery().c

    # Or another assignment's regrade, applied at the same moment, would add a first result after this one's.
    originals = select(SubmissionRow.number).where(SubmissionRow.number.in_(select(number)))
    session.execute(originals.order_by(SubmissionRow.number).with_for_update(key_share=True))

    values = select(*(getattr(SubmissionRow, name) for name in _NAMES), number)
    names = (*_NAMES, "submission_number")

    was_regraded = exists().where(_HELD.submission_number == number)
    firsts = values.where(SubmissionRow.number == number, ~was_regraded)
    session.execute(insert(OutcomeRow).from_select(names, firsts))

    copies = values.add_columns(literal(assignment_id)).where(SubmissionRow.number == copy_number)
    session.execute(insert(OutcomeRow).from_select((*names, "assignment_id"), copies))
