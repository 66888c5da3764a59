"""A course's connection to an LMS, in the REST API."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException

from app.lti import connections, enrolment, status
from app.lti.connections import Connection
from app.lti.enrolment import RosterNews
from app.lti.status import LmsStatus
from app.web.courses.access import KeptCourse, TaughtCourse
from app.web.schemas import refusals
from app.web.site import ThisSite
from app.web.visits import OutsideTurn

_LMS = "/api/v1/courses/{course_id}/lms"

router = APIRouter(tags=["courses"], responses=refusals(401, 403, 404, 409, 422))


def _connection(site: ThisSite, course: KeptCourse) -> Connection:
    with site.database.transaction() as session:
        connection = connections.of_course(session, course.id)
    if connection is None:
        raise HTTPException(404, "This course is not connected to an LMS.")
    return connection


ItsConnection = Annotated[Connection, Depends(_connection)]


@router.get(_LMS)
def get_lms(site: ThisSite, course: KeptCourse) -> LmsStatus | None:
    """How far the grades have arrived. Null if the course is not connected to an LMS."""
    with site.database.transaction() as session:
        return status.of_course(session, course)


@router.post(_LMS + "/roster")
def read_lms_roster(
    site: ThisSite, course: TaughtCourse, connection: ItsConnection, _turn: OutsideTurn
) -> RosterNews:
    """Enrol the learners of the LMS's course, and update their names and IDs. Nobody is removed."""
    people = enrolment.fetch_roster(connection)
    with site.database.transaction() as session:
        return enrolment.enrol_roster(session, course.id, people)


@router.post(_LMS + "/send", status_code=204)
def send_to_lms(site: ThisSite, connection: ItsConnection) -> None:
    """Send changed grades within seconds, and retry those that failed."""
    with site.database.transaction() as session:
        connections.hurry(session, connection.course_id)


@router.delete(_LMS, status_code=204)
def disconnect_lms(site: ThisSite, course: KeptCourse) -> None:
    """The members stay, and so do the grades that the LMS has."""
    with site.database.transaction() as session:
        connections.disconnect(session, course.id)
