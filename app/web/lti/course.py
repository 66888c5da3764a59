"""A course's page about its LMS: the roster, and how far the grades have arrived."""

from collections.abc import Sequence
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from app.courses.courses import Course
from app.courses.errors import CourseError
from app.lti import connections, platforms, status
from app.lti.connections import Connection
from app.lti.enrolment import RosterNews
from app.web.courses.access import KeptCourse, TaughtCourse
from app.web.courses.pages.forms import reasons
from app.web.courses.pages.frame import COURSE, address, go_to, show
from app.web.lti import api
from app.web.lti.api import ItsConnection
from app.web.site import Site, ThisSite
from app.web.stale_forms import Seen
from app.web.visits import OutsideTurn

_LMS = COURSE + "/lms"

router = APIRouter()


@router.get(_LMS)
def lms_page(request: Request, site: ThisSite, course: KeptCourse) -> Response:
    return _page(request, site, course)


@router.post(_LMS + "/roster")
def read_roster(
    request: Request, site: ThisSite, course: TaughtCourse, connection: ItsConnection, turn: OutsideTurn
) -> Response:
    try:
        news = api.read_lms_roster(site, course, connection, turn)
    except CourseError as error:
        return _page(request, site, course, reasons(error))
    return RedirectResponse(f"{address(course)}/lms?{urlencode(news.model_dump())}", 303)


@router.post(_LMS + "/send")
def send_grades(site: ThisSite, course: KeptCourse, connection: ItsConnection) -> Response:
    api.send_to_lms(site, connection)
    return go_to(f"{address(course)}/lms", "sending")


@router.post(_LMS + "/disconnect")
def disconnect(site: ThisSite, course: KeptCourse, connection: ItsConnection, seen: Seen) -> Response:
    seen.require(_state(connection), "The connection")
    api.disconnect_lms(site, course)
    return go_to(f"{address(course)}/lms", "disconnected")


def _page(request: Request, site: Site, course: Course, faults: Sequence[str] = ()) -> Response:
    with site.database.transaction() as session:
        lms, connection = status.of_course(session, course), connections.of_course(session, course.id)
        registered = [platform.name for platform in platforms.registered(session)]

    counts = {name: request.query_params.get(name, "") for name in RosterNews.model_fields}
    has_news = all(count.isdecimal() and len(count) < 10 for count in counts.values())
    return show(
        request,
        "lms",
        course,
        faults=faults,
        lms=lms,
        state=_state(connection) if connection else None,
        registered=registered,
        roster_news={name: int(count) for name, count in counts.items()} if has_news else None,
    )


def _state(connection: Connection) -> object:
    return connection.platform.id, connection.context_id
