"""Assignments: their problems, their times and how they are scored."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

from pydantic import Field
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.courses import courses, headings
from app.courses.courses import Course
from app.courses.errors import CourseError, StaleError
from app.courses.fields import Percent, Points, Revision, Title
from app.courses.members import Member
from app.courses.times import instant
from grader.frozen import Frozen
from store import regrade_copies
from store.clock import shared_now
from store.course_tables import AssignmentRow, CourseRole, ExtensionRow, TaskRow
from store.upsert import upsert

TIMES = ("opens_at", "due_at", "closes_at")
_LOCAL = "With no offset, it is read in the course's time zone."


class Task(Frozen):
    problem: str = Field(max_length=200)
    points: Points
    unlisted: bool = Field(False, description="Hide the problem until the assignment opens.")


class AssignmentDraft(Frozen):
    title: Title
    opens_at: datetime = Field(description=f"Earlier submissions do not count. {_LOCAL}")
    due_at: datetime = Field(description=f"The last moment that is on time. {_LOCAL}")
    closes_at: datetime | None = Field(
        None, description=f"The last date: nothing later counts, except under an extension. {_LOCAL}"
    )
    max_attempts: int | None = Field(
        None, ge=1, le=1000, description="Only this many Submits to each problem count, the first ones."
    )
    tasks: tuple[Task, ...] = Field(min_length=1, max_length=100)
    late_percent: Percent = Field(100, description="Of the score, lost for each day that has begun.")
    speed_percent: Percent = Field(0, description="Of the points, which are for speed.")
    speed_ratio: float = Field(
        1.25, ge=0.01, le=1000, allow_inf_nan=False, description="Times the model's time earns all of those."
    )
    interpreter_counts: bool = Field(True, description="Whether a verdict of the virtual GPU earns credit.")
    revision: Revision = None


class Assignment(AssignmentDraft):
    id: int
    revision: int

    @property
    def points(self) -> float:
        return sum(task.points for task in self.tasks)

    @property
    def problems(self) -> list[str]:
        return [task.problem for task in self.tasks]

    def closes_for(self, extension: datetime | None) -> datetime | None:
        """An extension past the last date moves it."""
        return self.closes_at and max(self.closes_at, extension or self.closes_at)


def save(
    session: Session,
    course: Course,
    draft: AssignmentDraft,
    offered: Collection[str],
    old: Assignment | None = None,
) -> Assignment:
    """Make an assignment, or replace `old`. `offered` are the problems that the caller can see.

    Saving what is already there does nothing, whatever revision the draft names, so it is safe to repeat.
    """
    _check_tasks(draft, {*offered, *(old.problems if old else ())})
    times = {name: instant(moment, course.time_zone) for name in TIMES if (moment := getattr(draft, name))}
    if times["due_at"] <= times["opens_at"]:
        raise CourseError("The deadline must come after the opening.")
    if draft.closes_at and times["closes_at"] < times["due_at"]:
        raise CourseError("The last date cannot come before the deadline.")

    fields = draft.model_dump(exclude={"tasks", "id", "revision"}) | times
    revision = 1
    if old:
        lock(session, old)
        present = find(session, course, old.id)
        if present is None:
            raise StaleError("This assignment has been deleted. Nothing was saved.")
        if present == present.model_copy(update=fields | {"tasks": draft.tasks}):
            return present
        if draft.revision not in (None, present.revision):
            raise StaleError("This assignment has been changed since you opened it. Nothing was saved.")
        revision = present.revision + 1

    row = AssignmentRow(id=old.id if old else None, course_id=course.id, revision=revision, **fields)
    row.title_number = headings.number_for(session, course.id, draft.title, row.id)
    row = session.merge(row)
    session.flush()

    session.execute(delete(TaskRow).filter_by(assignment_id=row.id))
    for place, task in enumerate(draft.tasks):
        session.add(TaskRow(assignment_id=row.id, place=place, **task.model_dump()))
    return Assignment(id=row.id, revision=revision, tasks=draft.tasks, **fields)


def lock(session: Session, assignment: Assignment) -> None:
    """Make other changes to it wait for this transaction."""
    session.execute(update(AssignmentRow).filter_by(id=assignment.id).values(title=AssignmentRow.title))


def remove(session: Session, assignment: Assignment) -> None:
    """The submissions stay."""
    session.execute(delete(AssignmentRow).filter_by(id=assignment.id))
    regrade_copies.free_discarded(session)


def of_course(session: Session, course: Course) -> list[Assignment]:
    """By deadline. A learner learns nothing of one that has not opened."""
    query = select(AssignmentRow, TaskRow).join(TaskRow).where(AssignmentRow.course_id == course.id)
    if not course.staff:
        query = query.where(AssignmentRow.opens_at <= shared_now(session))

    tasks: dict[AssignmentRow, list[Task]] = {}
    for row, task in session.execute(query.order_by(AssignmentRow.due_at, AssignmentRow.id, TaskRow.place)):
        tasks.setdefault(row, []).append(
            Task(problem=task.problem, points=task.points, unlisted=task.unlisted)
        )

    columns = Assignment.model_fields.keys() - {"tasks"}
    return [
        Assignment(tasks=tuple(tasks[row]), **{name: getattr(row, name) for name in columns}) for row in tasks
    ]


def find(session: Session, course: Course, assignment_id: int) -> Assignment | None:
    return next((each for each in of_course(session, course) if each.id == assignment_id), None)


def setting(session: Session, problem: str, user_ids: Collection[int]) -> list[tuple[Course, Assignment]]:
    """Those that have opened and have this problem, in any course in which one of these users learns."""
    return [
        (course, assignment)
        for course in courses.with_learners(session, user_ids)
        for assignment in of_course(session, course)
        if problem in assignment.problems
    ]


def extend(
    session: Session, course: Course, assignment: Assignment, learner: Member, due_at: datetime
) -> None:
    if learner.role is not CourseRole.LEARNER:
        raise CourseError("Only a learner can have an extension.")
    if (due_at := instant(due_at, course.time_zone)) <= assignment.due_at:
        raise CourseError("An extension must end after the assignment's deadline.")

    upsert(
        session,
        ExtensionRow,
        {"assignment_id": assignment.id, "user_id": learner.user_id},
        {"due_at": due_at},
    )


def share_extensions(session: Session, course_id: int, giver_id: int, taker_id: int) -> None:
    """Between two accounts of one learner. The taker keeps the later of two."""
    granted = select(ExtensionRow.assignment_id, ExtensionRow.due_at).filter_by(user_id=giver_id)
    granted_here = granted.join(AssignmentRow).where(AssignmentRow.course_id == course_id)
    for assignment_id, due_at in session.execute(granted_here).all():
        key = {"assignment_id": assignment_id, "user_id": taker_id}
        upsert(session, ExtensionRow, key, {"due_at": due_at}, only_if=ExtensionRow.due_at < due_at)


def end_extension(session: Session, assignment: Assignment, learner: Member) -> None:
    session.execute(delete(ExtensionRow).filter_by(assignment_id=assignment.id, user_id=learner.user_id))


def extensions(session: Session, assignment: Assignment) -> dict[int, datetime]:
    """By user id. One that the assignment's deadline has overtaken is left out."""
    rows = session.scalars(select(ExtensionRow).filter_by(assignment_id=assignment.id))
    return {row.user_id: row.due_at for row in rows if row.due_at > assignment.due_at}


def _check_tasks(draft: AssignmentDraft, offered: Collection[str]) -> None:
    for problem, count in Counter(task.problem for task in draft.tasks).items():
        if problem not in offered:
            raise CourseError(f"There is no problem {problem!r}.")
        if count > 1:
            raise CourseError(f"{problem} is in the assignment twice.")
