"""Suspending an account, and removing one with all that it wrote."""

from sqlalchemy import ColumnElement, SQLColumnExpression, delete, exists, select, update
from sqlalchemy.orm import Session

from store import attempts, batches, model_times, queue, receipts, regrade_copies
from store.batch_tables import BatchRow
from store.course_tables import AdjustmentRow, RegradeItemRow, TaskRow
from store.models import (
    BestTimeRow,
    EarlierResultRow,
    ModelTimeRow,
    SignInRow,
    SubmissionRow,
    UserRow,
)
from store.sso_tables import ArrivalRow
from store.upload_tables import UploadedProblemRow, UploadRow
from store.users import User


def suspend(session: Session, user: User) -> int:
    """Returns how many submissions this has cancelled. The API tokens stay, and work once it is lifted."""
    session.execute(update(UserRow).filter_by(id=user.id).values(is_suspended=True))
    session.execute(delete(SignInRow).filter_by(user_id=user.id))

    own = queue.cancel_all(session, SubmissionRow.user_id == user.id, by_author=False)
    return own + batches.cancel(session, user)


def reinstate(session: Session, user: User) -> None:
    session.execute(update(UserRow).filter_by(id=user.id).values(is_suspended=False))


def remove(session: Session, user: User) -> None:
    """The tables that are not named here cascade. Grades that they gave stay, without their words."""
    suspend(session, user)

    own = select(SubmissionRow.number).filter_by(user_id=user.id)
    for table in (BestTimeRow, EarlierResultRow, RegradeItemRow):
        session.execute(delete(table).where(table.submission_number.in_(own)))
    session.execute(delete(SubmissionRow).filter_by(user_id=user.id))
    session.execute(delete(BatchRow).filter_by(user_id=user.id))
    _remove_uploads(session, user)
    regrade_copies.free_discarded(session)

    session.execute(update(AdjustmentRow).filter_by(made_by=user.id).values(comment=""))
    attempts.forgive(session, user.name)
    receipts.forget_searches(session)

    # An unfinished first visit has a name and no account, so any may be theirs. Others start theirs again.
    session.execute(delete(ArrivalRow).filter_by(user_id=None))
    session.execute(delete(UserRow).filter_by(id=user.id))


def _remove_uploads(session: Session, user: User) -> None:
    """But for what the site serves of a problem that others have taken over, assigned or submitted to."""
    problem = UploadedProblemRow
    is_in_use = problem.owner_id.is_distinct_from(user.id) | _is_used(problem.slug)
    is_needed = exists().where(problem.live_id == UploadRow.id, is_in_use)
    removed = delete(UploadRow).where(UploadRow.uploader_id == user.id, ~is_needed)
    slugs = dict(session.execute(removed.returning(UploadRow.id, UploadRow.slug)).all())

    session.execute(update(problem).where(problem.live_id.in_(slugs)).values(live_id=None))
    has_uploads = exists().where(UploadRow.slug == problem.slug)
    gone = delete(problem).where(problem.owner_id == user.id, ~has_uploads).returning(problem.slug)

    is_unused = ModelTimeRow.problem.in_(session.scalars(gone).all()) & ~_is_used(ModelTimeRow.problem)
    session.execute(delete(ModelTimeRow).where(is_unused))
    model_times.forget_sources(session, set(slugs.values()))


def _is_used(slug: SQLColumnExpression[str]) -> ColumnElement[bool]:
    is_submitted = exists().where(SubmissionRow.problem == slug, SubmissionRow.user_id.is_not(None))
    return exists().where(TaskRow.problem == slug) | is_submitted
