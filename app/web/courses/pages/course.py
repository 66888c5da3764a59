"""A course's assignments, gradebook, join code and settings."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import ValidationError

from app.courses import assignments, courses, gradebook, members
from app.courses.courses import Course, CourseDraft
from app.courses.errors import StaleError
from app.courses.times import zone_names
from app.lti import status
from app.web.courses.access import OwnCourse, StaffedCourse, TaughtCourse
from app.web.courses.pages.forms import Fields, Sent, picked, reasons
from app.web.courses.pages.frame import COURSE, address, go_to, show
from app.web.courses.pages.paging import View
from app.web.identity import Caller
from app.web.site import ThisSite
from app.web.stale_forms import Seen
from store.clock import shared_now

router = APIRouter()


@router.get(COURSE)
def course_page(request: Request, site: ThisSite, caller: Caller, course: OwnCourse) -> Response:
    with site.database.transaction() as session:
        listed, now = assignments.of_course(session, course), shared_now(session)
        learner_count = members.count_learners(session, course.id)
        lms_fails = course.teaching and status.is_failing(session, course.id)
        sheets = [] if course.staff else [gradebook.sheet_for(session, course, a, caller) for a in listed]

    if not course.staff:
        return show(request, "learning", course, own_sheets=sheets, now=now)
    return show(
        request,
        "teaching",
        course,
        assignments=listed,
        now=now,
        learner_count=learner_count,
        lms_fails=lms_fails,
        base_url=request.base_url,
    )


@router.get(COURSE + "/gradebook")
def course_gradebook(request: Request, site: ThisSite, course: StaffedCourse, view: View) -> Response:
    with site.database.transaction() as session:
        listed = assignments.of_course(session, course)
        page = view.of_learners(session, course, listed)
        standings = gradebook.standings(session, course, listed, page.rows)

    return show(
        request, "course_gradebook", course, assignments=listed, view=view, page=page, standings=standings
    )


@router.post(COURSE + "/joining")
def set_joining(
    site: ThisSite, course: TaughtCourse, seen: Seen, is_open: Annotated[bool, Form()] = False
) -> Response:
    seen.require(course.join_code, "The join code")
    with site.database.transaction() as session:
        courses.set_joining(session, course, is_open)
    return go_to(address(course), "new-code" if is_open else "no-code")


@router.get(COURSE + "/settings")
def settings_page(request: Request, course: TaughtCourse) -> Response:
    return _settings(request, course, Fields(name=course.name, time_zone=course.time_zone))


@router.post(COURSE + "/settings")
def change_settings(request: Request, site: ThisSite, course: TaughtCourse, form: Sent) -> Response:
    try:
        draft = CourseDraft.model_validate(
            picked(form, "name", "time_zone") | {"revision": form.get("revision")}
        )
        with site.database.transaction() as session:
            courses.change(session, course, draft)
    except ValidationError as error:
        return _settings(request, course, form, reasons(error))
    except StaleError as error:
        present = f"They are now {course.name}, in {course.time_zone}. Save again to replace them."
        return _settings(request, course, Fields(picked(form, "name", "time_zone")), [f"{error} {present}"])
    return go_to(f"{address(course)}/settings", "saved")


def _settings(request: Request, course: Course, form: Fields, faults: Sequence[str] = ()) -> Response:
    return show(request, "settings", course, faults=faults, form=form, zones=zone_names())
