"""The end of a launch: into the connected course, which an instructor's first launch chooses or makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import ValidationError
from sqlalchemy.orm import Session

from app.courses import assignments, courses
from app.courses.courses import Course, CourseDraft
from app.courses.errors import CourseError
from app.courses.times import zone_names
from app.lti import connections, enrolment, platforms
from app.lti.messages import Launch
from app.lti.platforms import Platform
from app.sso import arrivals
from app.web.courses.pages.forms import Fields, Sent, picked, reasons
from app.web.courses.pages.frame import address, go_to, show
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from app.web.visits import ARRIVAL, ItsArrival, go_to_arrival
from store.course_tables import CourseRole
from store.users import User

router = APIRouter()


@dataclass(frozen=True)
class _Launched:
    platform: Platform
    launch: Launch
    user: User
    course_id: int | None


def _launched(site: ThisSite, caller: Caller, arrival: ItsArrival) -> _Launched:
    if arrival.launch is None or arrival.user_id != caller.id:
        raise HTTPException(404, arrivals.SPENT)

    launch = Launch.model_validate(arrival.launch)
    with site.database.transaction() as session:
        platform, course_id = (
            platforms.get(session, launch.platform_id),
            connections.course_of(session, launch),
        )
        if platform is None or (course_id is None and launch.role is not CourseRole.INSTRUCTOR):
            raise HTTPException(404, "This course is no longer connected to the LMS.")
        return _Launched(platform, launch, enrolment.with_role(session, platform, launch, caller), course_id)


Launched = Annotated[_Launched, Depends(_launched)]


@router.get(ARRIVAL + "/course")
def enter_course(request: Request, site: ThisSite, launched: Launched) -> Response:
    launch = launched.launch
    if launched.course_id is None:
        return _choices(request, site, launched, Fields(name=launch.title))

    with site.database.transaction() as session:
        course = enrolment.enter(session, launched.course_id, launched.platform, launch, launched.user)
        wanted = connections.assignments_by_key(session, course.id).get(launch.assignment_key)
        assignment = assignments.find(session, course, wanted) if wanted else None

    is_missing = launch.assignment_key and assignment is None
    return go_to(address(course, assignment), "no-assignment" if is_missing else None)


@router.post(ARRIVAL + "/course")
def connect_course(request: Request, site: ThisSite, launched: Launched, ticket: str, form: Sent) -> Response:
    if launched.course_id is not None:
        return go_to_arrival(ticket, "/course")

    try:
        with site.database.transaction() as session:
            course = _chosen(session, launched, form)
            connections.connect(session, course.id, launched.launch)
            enrolment.enter(session, course.id, launched.platform, launched.launch, launched.user)
    except (CourseError, ValidationError) as error:
        return _choices(request, site, launched, form, reasons(error))
    return go_to(f"{address(course)}/lms", "connected")


def _chosen(session: Session, launched: _Launched, form: Fields) -> Course:
    if "course" not in form:
        return courses.create(session, launched.user, CourseDraft(**picked(form, "name", "time_zone")))

    for course in _candidates(session, launched):
        if str(course.id) == form["course"]:
            return course
    raise CourseError("That course can no longer be connected.")


def _candidates(session: Session, launched: _Launched) -> list[Course]:
    taken = connections.connected_elsewhere(session, launched.launch)
    return [
        each for each in courses.of_user(session, launched.user) if each.editable and each.id not in taken
    ]


def _choices(
    request: Request, site: Site, launched: _Launched, form: Fields, faults: Sequence[str] = ()
) -> Response:
    with site.database.transaction() as session:
        candidates = _candidates(session, launched)

    return show(
        request,
        "connect",
        faults=faults,
        candidates=candidates,
        form=form,
        zones=zone_names(),
        platform=launched.platform.name,
        title=launched.launch.title,
    )
