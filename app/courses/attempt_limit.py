"""Which submissions an assignment's limit on attempts lets in."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from app.courses.assignments import Assignment
from grader.results import Verdict
from store import outcomes
from store.access import handed_in_at, kept_id
from store.course_tables import MemberRow, RegradeItemRow
from store.models import SubmissionRow

# Building this takes longer than running it.
_HANDED_IN_AT = handed_in_at(MemberRow)


@dataclass(frozen=True)
class Tally:
    used: Counter[tuple[int, str]] = field(default_factory=Counter)
    """By user id and problem."""

    beyond: set[str] = field(default_factory=set)
    """The ids of the submissions that came when none was left."""


def tally(
    session: Session,
    course_id: int,
    assignment: Assignment,
    attempted: ColumnElement[bool],
    voided: Collection[str],
    extensions: Mapping[int, datetime],
) -> Tally:
    """One that the platform failed on is free, also once it is regraded, or it could push out a later one.

    For the same reason, earlier work takes its place in the order when it is handed in.
    """
    if (limit := assignment.max_attempts) is None:
        return Tally()

    was_ungraded = exists().where(
        RegradeItemRow.submission_number == SubmissionRow.number,
        RegradeItemRow.earlier_verdict == Verdict.INTERNAL_ERROR,
    )
    is_free = (outcomes.column("verdict") == Verdict.INTERNAL_ERROR) | was_ungraded
    query = select(
        SubmissionRow.id, kept_id(course_id), SubmissionRow.problem, SubmissionRow.created_at, is_free
    )
    query = query.select_from(outcomes.submissions_for(assignment.id)).where(attempted)
    query = query.join(
        MemberRow, (MemberRow.course_id == course_id) & (MemberRow.user_id == SubmissionRow.user_id)
    )

    found = Tally()
    rows = session.execute(query.order_by(_HANDED_IN_AT, SubmissionRow.number))
    for submission_id, user_id, problem, made_at, free in rows:
        closes_at = assignment.closes_for(extensions.get(user_id))
        if found.used[user_id, problem] >= limit:
            found.beyond.add(submission_id)
        elif not (free or submission_id in voided or (closes_at and made_at > closes_at)):
            found.used[user_id, problem] += 1
    return found
