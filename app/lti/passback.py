"""The web process's thread that keeps each LMS's gradebook like ours.

A course's turn is a lease in the database, so of several web processes only one sends its grades at a time,
and a score never overtakes a newer one.
"""

import time
from contextlib import AbstractContextManager, closing
from datetime import timedelta

import structlog
from sqlalchemy import Select, case, literal, or_, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.courses import courses
from app.courses.courses import Course
from app.lti import connections, scores
from app.lti.connections import Connection
from app.lti.services import SCORE_SCOPE, ServiceError, Services
from app.sso import arrivals
from store.clock import shared_now
from store.columns import Moment, now
from store.course_tables import CourseRow
from store.database import Database
from store.lti_tables import ConnectionRow
from workers.ticking import ticking

PAUSE = timedelta(seconds=30)

_TICK_SECONDS = 2.0
_LISTING_LASTS = timedelta(minutes=5)
_LEASE = timedelta(minutes=5)
_LAST_VERDICTS = timedelta(days=1)
_SENDING_SECONDS = 60
"""Then other courses have their turn. With one slow request more, it is far within the lease."""

_REST_PER_CPU_SECOND = timedelta(seconds=100)
"""So that no course's gradebook takes more than 1% of a core."""

log = structlog.get_logger()


class Passback:
    def __init__(self, database: Database) -> None:
        self._database = database

    def running(self) -> AbstractContextManager[None]:
        return ticking("passback", _TICK_SECONDS, self._look_whatever_happens)

    def look(self) -> None:
        """Gives each course that is due one turn."""
        with self._database.transaction() as session:
            arrivals.forget_expired(session)
            due = session.scalars(_due(session).order_by(ConnectionRow.due_at.nulls_first())).all()

        for course_id in due:
            with self._database.transaction() as session:
                connection = _claim(session, course_id)
            if connection:
                self._take_turn(connection)

    def _look_whatever_happens(self) -> None:
        """A turn that ends so is taken again when its lease runs out."""
        try:
            self.look()
        except OperationalError as error:
            log.warning("could not reach the database", error=str(error))
        except Exception:
            log.exception("could not pass grades back")

    def _take_turn(self, connection: Connection) -> None:
        course_id, deadline = connection.course_id, time.monotonic() + _SENDING_SECONDS
        scope = " ".join(filter(None, (SCORE_SCOPE, connection.line_items_scope)))

        with closing(Services(connection.platform, scope)) as services:
            failure = self._list_line_items(connection, services)

            started = time.thread_time()
            with self._database.transaction() as session:
                course = courses.whole(session, course_id)
                changed = scores.changes(session, course, connection.platform.issuer)
            pause = max(PAUSE, _REST_PER_CPU_SECOND * (time.thread_time() - started))

            with self._database.transaction() as session:
                scores.owe(session, changed)
            if not self._send(course_id, services, deadline):
                pause = timedelta()

        with self._database.transaction() as session:
            is_settled = _is_over(course) and not failure and scores.have_all_arrived(session, course_id)
            _release(session, course_id, pause, failure=failure, is_settled=is_settled)

    def _list_line_items(self, connection: Connection, services: Services) -> str | None:
        """Returns why it failed, if it did. The line items that are known still get their scores."""
        is_fresh = connection.listed_at and connection.listed_at > now() - _LISTING_LASTS
        if connection.line_items_url is None or is_fresh:
            return None

        try:
            listed = services.line_items(connection.line_items_url)
        except ServiceError as error:
            log.warning("could not list an LMS's line items", course=connection.course_id, error=str(error))
            return str(error)

        with self._database.transaction() as session:
            connections.keep_line_items(session, connection.course_id, listed)
        return None

    def _send(self, course_id: int, services: Services, deadline: float) -> bool:
        """False if the time ran out first."""
        with self._database.transaction() as session:
            due = scores.due(session, course_id)

        for owed in due:
            if time.monotonic() > deadline:
                return False

            error = None
            try:
                services.send_score(owed.url, owed.score)
            except ServiceError as refusal:
                log.warning("could not send a grade", course=course_id, error=str(refusal))
                error = refusal

            with self._database.transaction() as session:
                is_connected = connections.of_course(session, course_id) is not None
                is_wanted = is_connected and scores.record(session, owed, str(error) if error else None)
            if not is_wanted or (error and error.is_outage):
                break
        return True


def _is_over(course: Course) -> bool:
    """What was submitted before it was archived may still have been in the queue then."""
    return course.archived_at is not None and course.archived_at < now() - _LAST_VERDICTS


def _due(session: Session) -> Select[int]:
    moment = shared_now(session)
    return (
        select(ConnectionRow.course_id)
        .join(CourseRow)
        .where(connections.IS_CONNECTED)
        .where(or_(ConnectionRow.due_at.is_(None), ConnectionRow.due_at <= moment))
        .where(or_(ConnectionRow.busy_until.is_(None), ConnectionRow.busy_until <= moment))
        .where(CourseRow.archived_at.is_(None) | ~ConnectionRow.is_settled)
    )


def _claim(session: Session, course_id: int) -> Connection | None:
    moment = shared_now(session)
    is_free = or_(ConnectionRow.busy_until.is_(None), ConnectionRow.busy_until <= moment)
    claimed = update(ConnectionRow).filter_by(course_id=course_id).where(is_free, connections.IS_CONNECTED)
    until = moment + _LEASE
    if session.scalar(claimed.values(busy_until=until, due_at=until).returning(ConnectionRow.course_id)):
        return connections.of_course(session, course_id)
    return None


def _release(session: Session, course_id: int, pause: timedelta, **outcome: object) -> None:
    """If an instructor has asked for another turn meanwhile, it stays due."""
    later = literal(shared_now(session) + pause, Moment())
    due_at = case((ConnectionRow.due_at.is_not(None), later))
    its_own = update(ConnectionRow).filter_by(course_id=course_id)
    session.execute(its_own.values(busy_until=None, due_at=due_at, **outcome))
