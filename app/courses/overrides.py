"""Changing a grade by hand. Each change is recorded, and one that changes nothing is safe to repeat."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import Field, model_validator
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.courses import adjustments, assignments, gradebook
from app.courses.assignments import Assignment, AssignmentDraft
from app.courses.courses import Course
from app.courses.errors import CourseError
from app.courses.fields import Comment, Points
from app.courses.gradebook import Cell, Line
from app.courses.members import Member
from grader.frozen import Frozen
from store.clock import shared_now
from store.course_tables import Action, AdjustmentRow, CourseRole
from store.models import SubmissionRow, UserRow
from store.users import User


class Remark(Frozen):
    comment: Comment = Field("", description="The learner sees it.")


class OverrideDraft(Remark):
    points: Points | None = Field(None, description="No penalty is taken off. More than the full is a bonus.")
    excused: bool = Field(False, description="In place of points: the problem is left out of their grade.")

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if self.excused == (self.points is not None):
            raise ValueError("it needs either points or excused")
        return self


@dataclass(frozen=True)
class Marking:
    """Someone at work on one learner's grades. Other changes to them wait for the session's transaction."""

    session: Session
    course: Course
    assignment: Assignment
    learner: Member
    marker: User

    def __post_init__(self) -> None:
        if self.learner.role is not CourseRole.LEARNER:
            raise CourseError("Only a learner has grades.")
        assignments.lock(self.session, self.assignment)

    def line(self) -> Line:
        return gradebook.sheet(self.session, self.course, self.assignment, [self.learner]).lines[0]

    def cell(self, problem: str) -> Cell:
        return self.line().cells[self.assignment.problems.index(problem)]

    def override(self, problems: Sequence[str], draft: OverrideDraft) -> None:
        points = None if draft.points is None else round(draft.points, 2)
        cells = self.line().cells
        is_whole = draft.excused and all(cell.excused or cell.problem in problems for cell in cells)
        for cell in cells:
            present = cell.override and (cell.override.points_after, cell.override.comment)
            if cell.problem in problems and present != (points, draft.comment):
                action = Action.EXCUSED if draft.excused else Action.SET
                self._record(cell, action, draft.comment, points_after=points, is_whole=is_whole)

    def clear(self, problem: str) -> None:
        """The submissions decide the grade again."""
        cell = self.cell(problem)

        # A merged learner may have one from each account.
        while cell.override:
            row = self._record(cell, Action.CLEARED, "")
            row.user_id = cell.override.account_id
            cell = self.cell(problem)
            row.points_after = cell.grade

    def set_void(self, submission_id: str, is_void: bool, comment: str = "") -> None:
        """`submission_id` is one of the learner's in this assignment."""
        record = adjustments.history(self.session, self.assignment, [self.learner])
        void = adjustments.voids(record).get(submission_id)
        if (void and void.comment) == (comment if is_void else None):
            return

        query = select(SubmissionRow.number, SubmissionRow.problem, UserRow.id).join(UserRow)
        number, problem, author_id = self.session.execute(
            query.where(SubmissionRow.id == submission_id)
        ).one()
        action = Action.VOIDED if is_void else Action.RESTORED
        row = self._record(self.cell(problem), action, comment, submission_number=number)
        row.points_after = self.cell(problem).grade

        # It stays with the submission if merged accounts are separated, or the other one is removed.
        row.user_id = author_id

    def _record(self, before: Cell, action: Action, comment: str, **columns: object) -> AdjustmentRow:
        row = AdjustmentRow(
            assignment_id=self.assignment.id,
            user_id=self.learner.user_id,
            problem=before.problem,
            action=action,
            points_before=before.grade,
            comment=comment,
            made_by=self.marker.id,
            made_at=shared_now(self.session),
            **columns,
        )
        self.session.add(row)
        self.session.flush()
        return row


def save_keeping_excuses(
    session: Session,
    course: Course,
    draft: AssignmentDraft,
    offered: Collection[str],
    old: Assignment | None,
    editor: User,
) -> Assignment:
    """Whoever is excused from all of an assignment's problems is excused from those that it gains too."""
    if old:
        assignments.lock(session, old)
    before = old and assignments.find(session, course, old.id)
    saved = assignments.save(session, course, draft, offered, old)
    if before is None:
        return saved

    held = adjustments.overrides(adjustments.history(session, saved))
    session.add_all(
        AdjustmentRow(
            assignment_id=saved.id,
            user_id=excuse.account_id,
            problem=problem,
            action=Action.EXCUSED,
            is_whole=True,
            comment="Excused from the whole assignment before this was added.",
            made_by=editor.id,
            made_at=shared_now(session),
        )
        for excuse in adjustments.whole_excuses(session, before)
        for problem in saved.problems
        if problem not in before.problems and (excuse.user_id, problem) not in held
    )
    return saved
