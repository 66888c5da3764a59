"""The record of what was done to grades, and what of it holds now. `app.courses.overrides` adds to it."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.courses.assignments import Assignment
from app.courses.members import Member
from grader.frozen import Frozen
from store.access import kept_id
from store.course_tables import Action, AdjustmentRow, AssignmentRow
from store.models import SubmissionRow, UserRow


class Adjustment(Frozen):
    user_id: int
    account_id: int = Field(exclude=True, description="Which of a merged learner's accounts it was given to.")
    problem: str
    action: Action
    points_before: float | None = Field(description="Null if the learner was excused.")
    points_after: float | None = Field(description="Null if the learner is excused.")
    submission_id: str | None = Field(description="The one that was voided or restored.")
    regrade_id: int | None
    is_whole: bool = Field(exclude=True, description="It is an excuse that left no problem to do.")
    comment: str
    made_by: str | None = Field(description="Null if the account is gone.")
    made_at: datetime


def history(
    session: Session, assignment: Assignment, learners: Sequence[Member] | None = None
) -> list[Adjustment]:
    """The oldest first, for these learners or for all."""
    learner = kept_id(AssignmentRow.course_id, AdjustmentRow.user_id)
    joined = {
        "user_id": learner,
        "account_id": AdjustmentRow.user_id,
        "submission_id": SubmissionRow.id,
        "made_by": UserRow.name,
    }
    own = (getattr(AdjustmentRow, name) for name in Adjustment.model_fields if name not in joined)
    query = (
        select(*own, *(column.label(name) for name, column in joined.items()))
        .join_from(AdjustmentRow, AssignmentRow)
        .outerjoin(SubmissionRow, SubmissionRow.number == AdjustmentRow.submission_number)
        .outerjoin(UserRow, UserRow.id == AdjustmentRow.made_by)
        .where(AdjustmentRow.assignment_id == assignment.id, AdjustmentRow.problem.in_(assignment.problems))
        .order_by(AdjustmentRow.id)
    )
    if learners is not None:
        query = query.where(learner.in_([each.user_id for each in learners]))
    return [Adjustment(**row) for row in session.execute(query).mappings()]


def overrides(record: Sequence[Adjustment]) -> dict[tuple[int, str], Adjustment]:
    """By user id and problem, the grades that are set by hand and the excuses.

    Of a merged learner's accounts, the newest that has not been undone holds.
    """
    in_force: dict[tuple[int, str], Adjustment] = {}
    for each in record:
        if each.action in (Action.SET, Action.EXCUSED, Action.CLEARED):
            in_force.pop((each.account_id, each.problem), None)
        if each.action in (Action.SET, Action.EXCUSED):
            in_force[each.account_id, each.problem] = each
    return {(each.user_id, each.problem): each for each in in_force.values()}


def whole_excuses(session: Session, assignment: Assignment) -> list[Adjustment]:
    """One for each learner, removed ones too, who was excused from all of its problems and still is."""
    excuses = [
        each for each in overrides(history(session, assignment)).values() if each.action is Action.EXCUSED
    ]
    counts = Counter(each.user_id for each in excuses)
    whole = (each for each in excuses if each.is_whole and counts[each.user_id] == len(assignment.problems))
    return list({each.user_id: each for each in whole}.values())


def voids(record: Sequence[Adjustment]) -> dict[str, Adjustment]:
    """By the submission's id."""
    latest = {each.submission_id: each for each in record if each.submission_id}
    return {key: each for key, each in latest.items() if each.action is Action.VOIDED}
