"""All that the site holds about one user, as a ZIP file. It has nothing that they could not read already."""

from collections.abc import Iterator

from pydantic_core import to_json
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.courses import adjustments, assignments, courses, gradebook, members, reviews
from app.courses.courses import Course
from app.courses.members import Member
from app.sso import identities
from app.web.schemas import SubmissionState
from store import batches, regrade_copies, submissions, uploads, users
from store.course_tables import (
    AdjustmentRow,
    CourseRole,
    CourseRow,
    InvitationRow,
    LineCommentRow,
    RemovalRow,
)
from store.database import Database
from store.draft_tables import DraftRow, DraftVersionRow
from store.models import SubmissionRow, UserRow
from store.upload_tables import UploadRow
from store.users import User

File = tuple[str, bytes]


def files(database: Database, user: User) -> Iterator[File]:
    """No transaction is open between two of them, so a slow download holds nothing up."""
    with database.transaction() as session:
        account = _account(session, user)
        drafts = list(_drafts(session, user))
        own = select(SubmissionRow.id).filter_by(user_id=user.id).order_by(SubmissionRow.number)
        submission_ids = session.scalars(own).all()
        uploaded = session.execute(select(UploadRow.id, UploadRow.slug).filter_by(uploader_id=user.id)).all()
        own_batches = batches.recent(session, user)

    yield "account.json", to_json(account, indent=2)
    yield from drafts
    for submission_id in submission_ids:
        with database.transaction() as session:
            pair = list(_submission(session, user, submission_id))
        yield from pair

    for batch in own_batches:
        with database.transaction() as session:
            sources, lines = batches.sources(session, batch), batches.lines(session, batch, 0, batch.total)
        yield f"batches/{batch.id}/results.jsonl", b"".join(to_json(line) + b"\n" for line in lines)
        for index, (language, source) in enumerate(sources):
            yield f"batches/{batch.id}/{index}{language.suffix}", source.encode()

    for upload_id, slug in uploaded:
        with database.transaction() as session:
            archive = uploads.archive(session, upload_id)
        if archive:
            yield f"uploads/{slug}-{upload_id}.zip", archive


def _account(session: Session, user: User) -> dict[str, object]:
    details = select(
        UserRow.name, UserRow.role, UserRow.created_at, UserRow.is_suspended, UserRow.is_anonymous
    )
    memberships = (
        (course, members.find(session, course.id, user.id)) for course in courses.of_user(session, user)
    )
    return {
        **session.execute(details.filter_by(id=user.id)).one()._asdict(),
        "api_tokens": users.api_tokens(session, user),
        "identities": identities.of_user(session, user),
        "courses": [_course(session, course, member) for course, member in memberships if member],
        "former_courses": _former_courses(session, user),
        "comments_written": _comments_written(session, user),
    }


def _comments_written(session: Session, user: User) -> list[dict[str, object]]:
    """As staff. They may have left the course since, so this does not say whom each was for."""
    on_lines = select(LineCommentRow.made_at, LineCommentRow.text).filter_by(made_by=user.id)
    on_grades = select(AdjustmentRow.made_at, AdjustmentRow.comment).filter_by(made_by=user.id)
    rows = session.execute(
        on_lines.union_all(on_grades.where(AdjustmentRow.comment != "")).order_by("made_at")
    )
    return [row._asdict() for row in rows]


def _course(session: Session, course: Course, member: Member) -> dict[str, object]:
    listed = assignments.of_course(session, course) if member.role is CourseRole.LEARNER else []
    work = [
        {
            "title": assignment.title,
            "grade": gradebook.sheet(session, course, assignment, [member]).lines[0],
            "submissions": gradebook.attempts(session, course, assignment, member),
            "adjustments": adjustments.history(session, assignment, [member]),
        }
        for assignment in listed
    ]
    return {"name": course.name, "member": member, "assignments": work}


def _former_courses(session: Session, user: User) -> list[dict[str, object]]:
    """Not one whose link was never opened: whoever claimed the account may not be the one whom it listed."""
    has_link = exists().where(InvitationRow.user_id == user.id, InvitationRow.course_id == CourseRow.id)
    rows = session.execute(
        select(CourseRow.name, RemovalRow.full_name, RemovalRow.student_id, RemovalRow.removed_at)
        .join_from(RemovalRow, CourseRow)
        .where(RemovalRow.user_id == user.id, RemovalRow.returned_at.is_(None), ~has_link)
    )
    return [row._asdict() for row in rows]


def _drafts(session: Session, user: User) -> Iterator[File]:
    for draft in session.scalars(select(DraftRow).filter_by(user_id=user.id)):
        if draft.source is not None:
            yield f"drafts/{draft.problem}/latest{draft.language.suffix}", draft.source.encode()

    for kept in session.scalars(select(DraftVersionRow).filter_by(user_id=user.id)):
        name = f"{kept.saved_at:%Y%m%dT%H%M%SZ}-{kept.number}{kept.language.suffix}"
        yield f"drafts/{kept.problem}/{name}", kept.source.encode()


def _submission(session: Session, user: User, submission_id: str) -> Iterator[File]:
    if (submission := submissions.find(session, submission_id, user)) is None:
        return

    facts = {
        **SubmissionState.of(submission).model_dump(exclude={"source"}),
        "inputs": submissions.inputs(session, submission),
        "earlier_results": regrade_copies.earlier_results(session, submission),
        "comments": [each for place in reviews.places(session, submission, user) for each in place.comments],
    }
    stem = f"submissions/{submission.problem}/{submission.created_at:%Y%m%dT%H%M%SZ}-{submission.id}"
    yield stem + submission.language.suffix, submissions.source(session, submission).encode()
    yield f"{stem}.json", to_json(facts, indent=2)
