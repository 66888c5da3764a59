"""Which course here is which of an LMS's, and which of that one's line items are for which assignment."""

from collections.abc import Sequence
from datetime import datetime
from urllib.parse import urlsplit

from sqlalchemy import Update, delete, exists, insert, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.courses.errors import CourseError
from app.lti import platforms
from app.lti.messages import Launch
from app.lti.platforms import Platform
from app.lti.services import SCORE_SCOPE, LineItem
from grader.frozen import Frozen
from store.clock import shared_now
from store.course_tables import AssignmentRow
from store.lti_tables import ConnectionRow, ContextRow, LineItemRow, ScoreRow

IS_CONNECTED = exists().where(ContextRow.course_id == ConnectionRow.course_id)
"""A row outlasts its connection, so that what was sent can be put right if the two are connected again."""


class Connection(Frozen):
    course_id: int
    platform: Platform
    context_id: str
    title: str
    roster_url: str | None
    line_items_url: str | None
    line_items_scope: str | None
    listed_at: datetime | None
    failure: str | None


def of_course(session: Session, course_id: int) -> Connection | None:
    row = session.scalar(select(ConnectionRow).filter_by(course_id=course_id).where(IS_CONNECTED))
    platform = platforms.get(session, row.platform_id) if row else None
    if platform is None:
        return None
    return Connection(
        platform=platform,
        **{name: getattr(row, name) for name in Connection.model_fields.keys() - {"platform"}},
    )


def course_of(session: Session, launch: Launch) -> int | None:
    found = select(ContextRow.course_id).filter_by(deployment_id=launch.deployment_id, **_context(launch))
    return session.scalar(found)


def connected_elsewhere(session: Session, launch: Launch) -> set[int]:
    """Canvas can reach one course through several deployments, so one with the same context's ID is not."""
    every = select(ConnectionRow.course_id).where(IS_CONNECTED)
    return set(session.scalars(every.except_(every.filter_by(**_context(launch)))))


def connect(session: Session, course_id: int, launch: Launch) -> None:
    context = {"course_id": course_id, **_context(launch)}
    try:
        if session.scalar(select(ConnectionRow).filter_by(**context)) is None:
            session.execute(delete(ConnectionRow).filter_by(course_id=course_id).where(~IS_CONNECTED))
            session.execute(insert(ConnectionRow).values(title=launch.title, **context))
        session.execute(insert(ContextRow).values(deployment_id=launch.deployment_id, **context))
    except IntegrityError:
        raise CourseError("One of the two courses has just been connected to another.") from None
    hurry(session, course_id)


def _context(launch: Launch) -> dict[str, object]:
    return {"platform_id": launch.platform_id, "context_id": launch.context.id}


def disconnect(session: Session, course_id: int) -> None:
    """The members stay, and so do the grades that the LMS has. Each is owed again, as it may change there."""
    session.execute(delete(ContextRow).filter_by(course_id=course_id))
    session.execute(_its_scores(course_id).values(has_arrived=False, failures=0, failure=None))


def hurry(session: Session, course_id: int) -> None:
    """Its line items are read and its grades sent at once, also those that were waiting for a retry."""
    its_own = update(ConnectionRow).filter_by(course_id=course_id)
    session.execute(its_own.values(due_at=None, listed_at=None, is_settled=False))
    session.execute(_its_scores(course_id).where(ScoreRow.retry_at.is_not(None)).values(retry_at=None))


def _its_scores(course_id: int) -> Update:
    line_items = select(LineItemRow.id).filter_by(course_id=course_id)
    return update(ScoreRow).where(ScoreRow.line_item_id.in_(line_items))


def assignments_by_key(session: Session, course_id: int) -> dict[str, int]:
    """The ids by what links call them. A copy answers to its original's key, so a copied link finds it."""
    its_own = select(AssignmentRow.id, AssignmentRow.origin_id).filter_by(course_id=course_id)
    return {str(row.origin_id or row.id): row.id for row in session.execute(its_own)}


def learn_from(session: Session, course_id: int, launch: Launch) -> None:
    """A launch gives the addresses of the course's services, and of its own link's line item."""
    news: dict[str, str | None] = {"title": launch.title}
    if launch.roster:
        news["roster_url"] = launch.roster.context_memberships_url
    if (grades := launch.grades) and grades.lineitems and grades.listing_scope:
        news |= {"line_items_url": grades.lineitems, "line_items_scope": grades.listing_scope}

    # This also makes two launches take turns, so that they do not both add the line item.
    session.execute(update(ConnectionRow).filter_by(course_id=course_id).values(news))

    if grades and grades.lineitem and SCORE_SCOPE in grades.scope and not launch.asks_for_a_link:
        _add_line_items(session, course_id, [LineItem(id=grades.lineitem, resourceId=launch.assignment_key)])


def keep_line_items(session: Session, course_id: int, listed: Sequence[LineItem]) -> None:
    """`listed` are all that the LMS has for this site in the course, so any other has been deleted there."""
    session.execute(
        update(ConnectionRow).filter_by(course_id=course_id).values(listed_at=shared_now(session))
    )

    known = _line_items(session, course_id)
    present = {_place(item.id) for item in listed}
    for place in known.keys() - present:
        session.delete(known[place])

    # A line item may keep the key that it was made with, so what a launch has said of it stands.
    _add_line_items(session, course_id, [item for item in listed if _place(item.id) not in known])


def _add_line_items(session: Session, course_id: int, items: Sequence[LineItem]) -> None:
    known, assignments = _line_items(session, course_id), assignments_by_key(session, course_id)
    for item in items:
        if (assignment_id := assignments.get(item.resource_id)) is None:
            continue

        if row := known.get(_place(item.id)):
            row.assignment_id, row.url = assignment_id, item.id
        else:
            session.add(LineItemRow(course_id=course_id, assignment_id=assignment_id, url=item.id))


def _line_items(session: Session, course_id: int) -> dict[tuple[str, str], LineItemRow]:
    return {
        _place(row.url): row for row in session.scalars(select(LineItemRow).filter_by(course_id=course_id))
    }


def _place(url: str) -> tuple[str, str]:
    """An LMS may have several host names."""
    parts = urlsplit(url)
    return parts.path.rstrip("/"), parts.query
