"""A submission as part of an assignment, and the staff's comments on its lines."""

from collections import Counter
from datetime import datetime

from pydantic import Field
from sqlalchemy import ColumnElement, delete, exists, select
from sqlalchemy.orm import Session

from app.courses import assignments, courses, gradebook, members
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.errors import CourseError
from app.courses.fields import Comment
from app.courses.members import Member
from app.courses.scoring import Barred, Score, Work, select_work
from grader.frozen import Frozen
from store import submissions
from store.clock import shared_now
from store.course_tables import LineCommentRow
from store.models import SubmissionRow, UserRow
from store.submissions import Submission
from store.users import User


class LineCommentDraft(Frozen):
    line: int = Field(ge=1, description="Of the submission's source, from 1.")
    text: Comment


class LineComment(LineCommentDraft):
    id: int
    made_by: str
    made_at: datetime


class Place(Frozen):
    """An assignment that a submission belongs to."""

    course: Course
    assignment: Assignment
    comments: list[LineComment]
    score: Score
    """By this assignment's regrades, and no other's."""

    @property
    def voided(self) -> bool:
        return self.score.barred is Barred.VOIDED


def learner_of(
    session: Session, course: Course, assignment: Assignment, submission: Submission, reader: User
) -> Member | None:
    """None if it is no part of the assignment, or the reader is neither its learner nor staff."""
    belongs = exists().where(gradebook.attempted(course, assignment), SubmissionRow.id == submission.id)
    learner = members.find(session, course.id, submission.author.id)
    may_see = learner and (course.staff or reader.id in learner.user_ids)
    return learner if may_see and session.scalar(select(belongs)) else None


def places(session: Session, submission: Submission, reader: User) -> list[Place]:
    """In the courses where the reader is on the staff, or is its author."""
    found = []
    for course, assignment in assignments.setting(session, submission.problem, [submission.author.id]):
        own = courses.find(session, course.id, reader)
        if own and (learner := learner_of(session, own, assignment, submission, reader)):
            scoring = gradebook.scorer(session, own, assignment, [learner])
            work = select_work(own.id, assignment.id).where(SubmissionRow.id == submission.id)
            score = scoring.score(Work(*session.execute(work).one()))
            its_comments = comments(session, assignment, submission)
            found.append(Place(course=own, assignment=assignment, comments=its_comments, score=score))
    return found


def comments(session: Session, assignment: Assignment, submission: Submission) -> list[LineComment]:
    """By line, then the oldest first."""
    row = LineCommentRow
    query = (
        select(row.id, row.line, row.text, UserRow.name.label("made_by"), row.made_at)
        .join_from(row, UserRow)
        .where(_is_on(assignment, submission))
        .order_by(row.line, row.id)
    )
    return [LineComment(**each) for each in session.execute(query).mappings()]


def count_comments(session: Session, assignment: Assignment, learner: Member) -> Counter[str]:
    """By the submission's id."""
    commented = select(SubmissionRow.id).join_from(LineCommentRow, SubmissionRow)
    is_theirs = SubmissionRow.user_id.in_(learner.user_ids)
    return Counter(session.scalars(commented.where(LineCommentRow.assignment_id == assignment.id, is_theirs)))


def add_comment(
    session: Session, assignment: Assignment, submission: Submission, draft: LineCommentDraft, author: User
) -> LineComment:
    """Saying the same again adds nothing."""
    last_line = submissions.source(session, submission).rstrip("\n").count("\n") + 1
    if draft.line > last_line:
        raise CourseError(f"The source ends at line {last_line}.")
    if not draft.text:
        raise CourseError("The comment is empty.")

    assignments.lock(session, assignment)
    fields = {**draft.model_dump(), "made_by": author.id}
    row = session.scalar(select(LineCommentRow).where(_is_on(assignment, submission)).filter_by(**fields))
    if row is None:
        number = session.scalars(select(SubmissionRow.number).filter_by(id=submission.id)).one()
        row = LineCommentRow(
            assignment_id=assignment.id, submission_number=number, made_at=shared_now(session), **fields
        )
        session.add(row)
        session.flush()
    return LineComment(id=row.id, made_by=author.name, made_at=row.made_at, **draft.model_dump())


def remove_comment(
    session: Session,
    course: Course,
    assignment: Assignment,
    submission: Submission,
    comment_id: int,
    remover: User,
) -> None:
    is_it = _is_on(assignment, submission) & (LineCommentRow.id == comment_id)
    author_id = session.scalar(select(LineCommentRow.made_by).where(is_it))
    if author_id not in (None, remover.id) and not course.teaching:
        raise CourseError("An assistant can delete only their own comments.")
    session.execute(delete(LineCommentRow).where(is_it))


def _is_on(assignment: Assignment, submission: Submission) -> ColumnElement[bool]:
    number = select(SubmissionRow.number).filter_by(id=submission.id).scalar_subquery()
    return (LineCommentRow.assignment_id == assignment.id) & (LineCommentRow.submission_number == number)
