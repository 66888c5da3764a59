"""What an instructor is shown of the grades that go to the LMS."""

from collections import Counter
from datetime import datetime

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.courses import assignments, members
from app.courses.courses import Course
from app.courses.members import Member
from app.lti import connections, scores
from grader.frozen import Frozen
from store.course_tables import CourseRole
from store.lti_tables import ConnectionRow, LineItemRow, ScoreRow

_MOST_FAILURES = 100


class Progress(Frozen):
    assignment_id: int
    title: str
    columns: int = Field(description="In the LMS's gradebook. With none, no grade is sent.")
    arrived: int
    owed: int = Field(description="Grades that have not arrived, those that have failed among them.")


class Failure(Frozen):
    learner: Member
    assignment_id: int
    reason: str
    retry_at: datetime | None = Field(description="Null is at once.")


class LmsStatus(Frozen):
    platform: str
    title: str = Field(description="Of the course there.")
    has_roster: bool
    failure: str | None = Field(description="Why the LMS's columns could not be read.")
    assignments: tuple[Progress, ...]
    failures: tuple[Failure, ...] = Field(description=f"Up to {_MOST_FAILURES}.")
    unknown: tuple[Member, ...] = Field(
        description="Learners whom the LMS has not named, so it gets no grade."
    )


def of_course(session: Session, course: Course) -> LmsStatus | None:
    connection = connections.of_course(session, course.id)
    if connection is None:
        return None

    columns = Counter(session.scalars(select(LineItemRow.assignment_id).filter_by(course_id=course.id)))
    groups = (LineItemRow.assignment_id, ScoreRow.has_arrived)
    tally = select(*groups, func.count()).join(ScoreRow).where(LineItemRow.course_id == course.id)
    counts = Counter(
        {(each, arrived): count for each, arrived, count in session.execute(tally.group_by(*groups))}
    )

    learners = members.of_course(session, course.id, CourseRole.LEARNER)
    graded = {user_id: learner for learner in learners for user_id in learner.user_ids}
    known = scores.subjects(session, course.id, connection.platform.issuer).keys()

    failed = select(ScoreRow, LineItemRow.assignment_id).join(LineItemRow).filter_by(course_id=course.id)
    failed = failed.where(ScoreRow.failure.is_not(None)).order_by(ScoreRow.line_item_id, ScoreRow.user_id)
    return LmsStatus(
        platform=connection.platform.name,
        title=connection.title,
        has_roster=connection.roster_url is not None,
        failure=connection.failure,
        assignments=tuple(
            Progress(
                assignment_id=each.id,
                title=each.title,
                columns=columns[each.id],
                arrived=counts[each.id, True],
                owed=counts[each.id, False],
            )
            for each in assignments.of_course(session, course)
        ),
        failures=tuple(
            Failure(learner=graded[row.user_id], assignment_id=of, reason=row.failure, retry_at=row.retry_at)
            for row, of in session.execute(failed.limit(_MOST_FAILURES))
            if row.user_id in graded
        ),
        unknown=tuple(learner for learner in learners if known.isdisjoint(learner.user_ids)),
    )


def is_failing(session: Session, course_id: int) -> bool:
    if connections.of_course(session, course_id) is None:
        return False

    failed_score = select(ScoreRow.failure).join(LineItemRow).filter_by(course_id=course_id)
    failed_listing = select(ConnectionRow.failure).filter_by(course_id=course_id)
    return bool(
        session.scalar(failed_score.where(ScoreRow.failure.is_not(None)).limit(1))
        or session.scalar(failed_listing)
    )
