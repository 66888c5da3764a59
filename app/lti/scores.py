"""What the LMS's gradebook should hold, and how far that has arrived.

A grade has many causes of change and is never stored, so nothing announces a change. Instead the gradebook
is compared with the scores that were last sent, and each that differs is owed until the LMS has taken it.
"""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product
from typing import Any, NamedTuple

from sqlalchemy import delete, or_, select, update
from sqlalchemy.orm import Session

from app.courses import assignments, gradebook
from app.courses.courses import Course
from app.courses.gradebook import Line
from store.clock import shared_now
from store.course_tables import MemberRow
from store.lti_tables import LineItemRow, ScoreRow
from store.models import UserRow
from store.sso_tables import IdentityRow
from store.unclaimed import awaits_owner
from store.upsert import upsert_all

_CLEARED = {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
_FIRST_RETRY = timedelta(seconds=30)
_MOST_DOUBLINGS = 7


class Cell(NamedTuple):
    line_item_id: int
    user_id: int


class Owed(NamedTuple):
    cell: Cell
    url: str
    score: dict[str, Any]
    failures: int


def _score(line: Line, *, is_overdue: bool) -> dict[str, Any] | None:
    """None for no grade. 0 is one only once it is earned: by the deadline's passing, or by hand."""
    is_final = not line.pending and (is_overdue or all(cell.override for cell in line.cells))
    if not (line.possible and (line.points or is_final)):
        return None

    # An LMS ignores the points of any other grading progress.
    score = {"scoreGiven": line.points, "scoreMaximum": line.possible, "gradingProgress": "FullyGraded"}
    if times := [cell.best.submitted_at for cell in line.cells if cell.best]:
        # Canvas would otherwise mark the work as submitted now, and so as late after a regrade.
        submission = {"submittedAt": max(times).isoformat(timespec="milliseconds")}
        return score | {"activityProgress": "Completed", "submission": submission}
    return score | {"activityProgress": "Initialized"}


def subjects(session: Session, course_id: int, issuer: str) -> dict[int, str]:
    """What the LMS calls the members whom it knows, by user id."""
    known = select(IdentityRow).join(MemberRow, MemberRow.user_id == IdentityRow.user_id)
    rows = session.scalars(known.where(MemberRow.course_id == course_id, IdentityRow.issuer == issuer))
    return {row.user_id: row.subject for row in rows}


def changes(session: Session, course: Course, issuer: str) -> dict[Cell, str | None]:
    """The scores that differ from the last ones. None for one that is owed to someone who has left."""
    its_scores = select(ScoreRow.line_item_id, ScoreRow.user_id, ScoreRow.score, ScoreRow.has_arrived)
    rows = session.execute(its_scores.join(LineItemRow).filter_by(course_id=course.id))
    last = {Cell(row.line_item_id, row.user_id): row for row in rows}

    changed: dict[Cell, str | None] = {}
    for cell, subject, score in _wanted(session, course, issuer):
        earlier = last.pop(cell, None)
        text = json.dumps({"userId": subject} | (score or _CLEARED), sort_keys=True)
        if (text != earlier.score) if earlier else score:
            changed[cell] = text
    return changed | {cell: None for cell, row in last.items() if not row.has_arrived}


def owe(session: Session, changed: dict[Cell, str | None]) -> None:
    """Stored before they are sent, since a score may arrive though its answer does not."""
    unsent = {"has_arrived": False, "failures": 0, "failure": None, "retry_at": None}
    rows = [cell._asdict() | unsent | {"score": score} for cell, score in changed.items() if score]
    upsert_all(session, ScoreRow, rows, changing=("score", *unsent))

    for cell in (cell for cell, score in changed.items() if score is None):
        session.execute(delete(ScoreRow).filter_by(**cell._asdict()))


def due(session: Session, course_id: int) -> list[Owed]:
    """Those that have failed least are first, so that one which always fails holds up no other."""
    is_due = or_(ScoreRow.retry_at.is_(None), ScoreRow.retry_at <= shared_now(session))
    owed = select(ScoreRow, LineItemRow.url).join(LineItemRow).filter_by(course_id=course_id)
    rows = session.execute(owed.where(~ScoreRow.has_arrived, is_due).order_by(ScoreRow.failures))
    return [
        Owed(Cell(row.line_item_id, row.user_id), url, json.loads(row.score), row.failures)
        for row, url in rows
    ]


def have_all_arrived(session: Session, course_id: int) -> bool:
    owed = select(ScoreRow.user_id).join(LineItemRow).filter_by(course_id=course_id)
    return session.scalar(owed.where(~ScoreRow.has_arrived).limit(1)) is None


def record(session: Session, owed: Owed, failure: str | None) -> bool:
    """After a failure, the wait doubles up to about an hour. False if the score is no longer wanted."""
    outcome: dict[str, object] = {"has_arrived": failure is None, "failure": failure, "retry_at": None}
    if failure:
        wait = _FIRST_RETRY * 2 ** min(owed.failures, _MOST_DOUBLINGS)
        outcome |= {"failures": owed.failures + 1, "retry_at": shared_now(session) + wait}
    recorded = update(ScoreRow).filter_by(**owed.cell._asdict()).values(outcome)
    return session.scalar(recorded.returning(ScoreRow.user_id)) is not None


def _wanted(
    session: Session, course: Course, issuer: str
) -> Iterator[tuple[Cell, str, dict[str, Any] | None]]:
    line_items = session.scalars(select(LineItemRow).filter_by(course_id=course.id)).all()
    known, now = subjects(session, course.id, issuer), course.archived_at or shared_now(session)
    joined = select(MemberRow.user_id, MemberRow.joined_at).filter_by(course_id=course.id).join(UserRow)
    unused = dict(session.execute(joined.where(awaits_owner())).all())

    for assignment in assignments.of_course(session, course):
        columns = [item.id for item in line_items if item.assignment_id == assignment.id]
        lines = gradebook.sheet(session, course, assignment).lines if columns else ()
        unnamed = (line for line in lines if known.keys().isdisjoint(line.learner.user_ids))
        may_be_unnamed = not all(_is_zero(line, now) for line in unnamed)

        for line in lines:
            # The owner of an unused account may have a grade from another: an earlier one, or an unnamed one.
            accounts = line.learner.user_ids
            is_spared = all(
                each in unused and (may_be_unnamed or unused[each] > line.due_at) for each in accounts
            )
            score = _score(line, is_overdue=now > line.due_at and not is_spared)
            for column, user_id in product(columns, known.keys() & set(accounts)):
                yield Cell(column, user_id), known[user_id], score


def _is_zero(line: Line, now: datetime) -> bool:
    return not line.points and _score(line, is_overdue=now > line.due_at) is not None
