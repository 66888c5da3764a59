"""Grading an assignment's submissions again, after a problem is mended.

Each submission is copied, with its seed, into the background of the queue. Nothing that a learner sees
changes until the regrade is applied, and then the results that it replaces are kept. It changes the
grades of its own assignment only.
"""

from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import Field
from sqlalchemy import (
    ColumnElement,
    Select,
    Text,
    case,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)
from sqlalchemy.orm import Session, aliased

from app.courses import assignments, gradebook
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.errors import CourseError
from grader.frozen import Frozen
from grader.problems import Problem
from grader.results import Verdict
from store import heartbeats, model_times, outcomes, regrade_copies
from store.clock import shared_now
from store.course_tables import Action, AdjustmentRow, RegradeItemRow, RegradeRow
from store.models import Status, SubmissionRow
from store.users import User


class Stage(StrEnum):
    RUNNING = "running"
    READY = "ready"
    APPLIED = "applied"


class Regrade(Frozen):
    id: int
    problem: str
    problem_version: str
    stage: Stage
    submissions: int
    graded: int
    failed: int = Field(description="Those that the platform could not grade. They keep their results.")
    created_at: datetime
    applied_at: datetime | None


def start(session: Session, course: Course, assignment: Assignment, problem: Problem) -> Regrade:
    if problem.slug not in assignment.problems:
        raise CourseError(f"{problem.slug} is not in this assignment.")

    assignments.lock(session, assignment)
    if any(
        each.problem == problem.slug and not each.applied_at for each in of_assignment(session, assignment)
    ):
        raise CourseError("This problem already has a regrade. Apply or discard that one first.")

    belongs = gradebook.counted(course, assignment) & (SubmissionRow.problem == problem.slug)
    is_finished = SubmissionRow.status == Status.FINISHED
    is_outdated = SubmissionRow.problem_version != problem.version
    if session.scalar(select(exists().where(belongs, ~is_finished, is_outdated))):
        raise CourseError(
            "Submissions to the old version are still waiting, and would be missed. Try again in 2 minutes."
        )
    if not session.scalar(select(exists().where(belongs, is_finished))):
        raise CourseError("No submission to this problem has a verdict yet, so there is nothing to regrade.")

    row = RegradeRow(assignment_id=assignment.id, problem=problem.slug, problem_version=problem.version)
    session.add(row)
    session.flush()

    pairs = regrade_copies.queue_copies(
        session, assignment.id, belongs & is_finished, problem.version, _gpu_for(session, assignment, belongs)
    )
    numbers = pairs.subquery()
    items = select(*numbers.c, outcomes.column("verdict"), literal(row.id)).join_from(
        outcomes.submissions_for(assignment.id), numbers, numbers.c[0] == SubmissionRow.number
    )
    columns = ("submission_number", "copy_number", "earlier_verdict", "regrade_id")
    session.execute(insert(RegradeItemRow).from_select(columns, items))
    return _regrade(session, row)


def _gpu_for(
    session: Session, assignment: Assignment, originals: ColumnElement[bool]
) -> ColumnElement[str | None]:
    """Each one's own model if that is up, or else another. The virtual GPU never overrules a real one."""
    devices = [worker.device for worker in heartbeats.live(session)]
    live = sorted({device.name for device in devices if device.kind == "gpu"})
    gpu, submissions = outcomes.column("gpu"), outcomes.submissions_for(assignment.id)
    used = session.scalar(select(func.min(gpu)).select_from(submissions).where(originals))

    if used and devices and not live:
        raise CourseError("Some of these were timed on a GPU, and no worker with one is up to regrade them.")
    other = live[0] if live and used not in live else used
    return case((gpu.in_(live), gpu), else_=literal(other, Text))


def of_assignment(session: Session, assignment: Assignment) -> list[Regrade]:
    """The newest first."""
    rows = session.scalars(select(RegradeRow).filter_by(assignment_id=assignment.id).order_by(-RegradeRow.id))
    return [_regrade(session, row) for row in rows.all()]


def find(session: Session, assignment: Assignment, regrade_id: int) -> Regrade | None:
    row = session.scalar(select(RegradeRow).filter_by(assignment_id=assignment.id, id=regrade_id))
    return _regrade(session, row) if row else None


def apply(
    session: Session, course: Course, assignment: Assignment, regrade: Regrade, problem: Problem, by: User
) -> None:
    """Each grade that it changes is recorded. Applying it again does nothing."""
    if regrade.stage is Stage.RUNNING:
        raise CourseError("The regrade is still running.")
    if regrade.stage is Stage.READY and problem.version != regrade.problem_version:
        raise CourseError("The problem has changed since this regrade began. Discard it and start another.")

    assignments.lock(session, assignment)
    before, now = _grades(session, course, assignment, regrade.problem), shared_now(session)
    applied = update(RegradeRow).filter_by(id=regrade.id, applied_at=None).values(applied_at=now)
    if session.scalar(applied.returning(RegradeRow.id)) is None:
        return

    # Only what the preview shows: a learner or a task may have left the assignment since the start.
    still_counted = select(SubmissionRow.number).where(gradebook.counted(course, assignment))
    items = delete(RegradeItemRow).filter_by(regrade_id=regrade.id)
    session.execute(items.where(RegradeItemRow.submission_number.not_in(still_counted)))
    regrade_copies.free_discarded(session)

    copy = aliased(SubmissionRow)
    pairs = (
        select(RegradeItemRow.submission_number, RegradeItemRow.copy_number)
        .join(copy, copy.number == RegradeItemRow.copy_number)
        .where(RegradeItemRow.regrade_id == regrade.id, copy.verdict != Verdict.INTERNAL_ERROR)
    )
    outcomes.keep(session, assignment.id, pairs)
    regrade_copies.replace_results(session, pairs, regrade.problem)

    session.add_all(
        AdjustmentRow(
            assignment_id=assignment.id,
            user_id=user_id,
            problem=regrade.problem,
            action=Action.REGRADED,
            points_before=before[user_id],
            points_after=points,
            regrade_id=regrade.id,
            made_by=by.id,
            made_at=now,
        )
        for user_id, points in _grades(session, course, assignment, regrade.problem).items()
        if points != before.get(user_id, points)
    )


def _grades(session: Session, course: Course, assignment: Assignment, problem: str) -> dict[int, float]:
    """By user id."""
    tasks = tuple(task for task in assignment.tasks if task.problem == problem)
    sheet = gradebook.sheet(session, course, assignment.model_copy(update={"tasks": tasks}))
    return {line.learner.user_id: line.points for line in sheet.lines}


def discard(session: Session, regrade: Regrade) -> None:
    discarded = delete(RegradeRow).filter_by(id=regrade.id, applied_at=None)
    if session.scalar(discarded.returning(RegradeRow.id)) is None:
        raise CourseError("This regrade has been applied, and cannot be discarded.")

    regrade_copies.free_discarded(session)


def _with_copies(regrade_id: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    is_copy = SubmissionRow.number == RegradeItemRow.copy_number
    joined = select(*columns).join_from(RegradeItemRow, SubmissionRow, is_copy)
    return joined.where(RegradeItemRow.regrade_id == regrade_id)


def _regrade(session: Session, row: RegradeRow) -> Regrade:
    failures = func.count().filter(SubmissionRow.verdict == Verdict.INTERNAL_ERROR)
    counts = _with_copies(row.id, func.count(), func.count(SubmissionRow.verdict), failures)
    total, graded, failed = session.execute(counts).one()
    is_done = graded == total and not model_times.is_pending(session, row.problem, row.problem_version)
    return Regrade(
        id=row.id,
        problem=row.problem,
        problem_version=row.problem_version,
        stage=Stage.APPLIED if row.applied_at else Stage.READY if is_done else Stage.RUNNING,
        submissions=total,
        graded=graded,
        failed=failed,
        created_at=row.created_at,
        applied_at=row.applied_at,
    )
