"""Grading an assignment's submissions again, after a problem is mended.

Each submission is copied, with its seed, into the background of the queue. Nothing that a learner sees
changes until the regrade is applied, and then the results that it replaces are kept.
"""

from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import Field
from sqlalchemy import Select, delete, func, select, update
from sqlalchemy.orm import Session

from app.courses import gradebook
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.errors import CourseError
from grader.frozen import Frozen
from grader.problems import Problem
from grader.results import Verdict
from store import heartbeats, queue, revisions
from store.clock import shared_now
from store.course_tables import AssignmentRow, RegradeItemRow, RegradeRow
from store.models import Status, SubmissionRow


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

    # This makes a second request wait, and so find the first one's regrade.
    session.execute(update(AssignmentRow).filter_by(id=assignment.id).values(title=AssignmentRow.title))
    if any(
        each.problem == problem.slug and not each.applied_at for each in of_assignment(session, assignment)
    ):
        raise CourseError("This problem already has a regrade. Apply or discard that one first.")

    originals = session.execute(
        select(SubmissionRow.number, SubmissionRow.verdict, SubmissionRow.gpu)
        .where(gradebook.counted(course, assignment), SubmissionRow.problem == problem.slug)
        .where(SubmissionRow.status == Status.FINISHED)
        .order_by(SubmissionRow.number)
    ).all()
    if not originals:
        raise CourseError("No submission to this problem has a verdict yet, so there is nothing to regrade.")

    devices = [worker.device for worker in heartbeats.live(session)]
    gpus = {device.name for device in devices if device.kind == "gpu"}
    if devices and not gpus and any(original.gpu for original in originals):
        raise CourseError("Some of these were timed on a GPU, and no worker with one is up to regrade them.")

    row = RegradeRow(assignment_id=assignment.id, problem=problem.slug, problem_version=problem.version)
    session.add(row)
    for number, verdict, gpu in originals:
        copy = revisions.queue_copy(session, number, problem.version, gpu if gpu in gpus else None)
        session.add(
            RegradeItemRow(
                regrade_id=row.id, submission_number=number, copy_number=copy, earlier_verdict=verdict
            )
        )
    return _regrade(session, row)


def of_assignment(session: Session, assignment: Assignment) -> list[Regrade]:
    """The newest first."""
    rows = session.scalars(select(RegradeRow).filter_by(assignment_id=assignment.id).order_by(-RegradeRow.id))
    return [_regrade(session, row) for row in rows.all()]


def find(session: Session, assignment: Assignment, regrade_id: int) -> Regrade | None:
    row = session.scalar(select(RegradeRow).filter_by(assignment_id=assignment.id, id=regrade_id))
    return _regrade(session, row) if row else None


def apply(
    session: Session, course: Course, assignment: Assignment, regrade: Regrade, problem: Problem
) -> None:
    """Applying it a second time does nothing."""
    if regrade.stage is Stage.RUNNING:
        raise CourseError("The regrade is still running.")
    if regrade.stage is Stage.READY and problem.version != regrade.problem_version:
        raise CourseError("The problem has changed since this regrade began. Discard it and start another.")

    applied = (
        update(RegradeRow).filter_by(id=regrade.id, applied_at=None).values(applied_at=shared_now(session))
    )
    if session.scalar(applied.returning(RegradeRow.id)) is None:
        return

    pairs = _with_copies(regrade.id, RegradeItemRow.submission_number, RegradeItemRow.copy_number)
    graded = session.execute(pairs.where(SubmissionRow.verdict != Verdict.INTERNAL_ERROR))
    copies = {row.submission_number: row.copy_number for row in graded}

    # Only what the preview shows: a learner or a task may have left the assignment since the start.
    belonging = session.scalars(select(SubmissionRow.number).where(gradebook.counted(course, assignment)))
    revisions.replace_results(session, {number: copies[number] for number in belonging if number in copies})


def discard(session: Session, regrade: Regrade) -> None:
    waiting = _with_copies(regrade.id, SubmissionRow.id).where(SubmissionRow.status == Status.QUEUED)
    copy_ids = session.scalars(waiting).all()

    discarded = delete(RegradeRow).filter_by(id=regrade.id, applied_at=None)
    if session.scalar(discarded.returning(RegradeRow.id)) is None:
        raise CourseError("This regrade has been applied, and cannot be discarded.")

    for copy_id in copy_ids:
        queue.cancel(session, copy_id)


def _with_copies(regrade_id: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    is_copy = SubmissionRow.number == RegradeItemRow.copy_number
    joined = select(*columns).join_from(RegradeItemRow, SubmissionRow, is_copy)
    return joined.where(RegradeItemRow.regrade_id == regrade_id)


def _regrade(session: Session, row: RegradeRow) -> Regrade:
    failures = func.count().filter(SubmissionRow.verdict == Verdict.INTERNAL_ERROR)
    counts = _with_copies(row.id, func.count(), func.count(SubmissionRow.verdict), failures)
    total, graded, failed = session.execute(counts).one()
    return Regrade(
        id=row.id,
        problem=row.problem,
        problem_version=row.problem_version,
        stage=Stage.APPLIED if row.applied_at else Stage.READY if graded == total else Stage.RUNNING,
        submissions=total,
        graded=graded,
        failed=failed,
        created_at=row.created_at,
        applied_at=row.applied_at,
    )
