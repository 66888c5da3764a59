"""A course's assignments, gradebook, join code and settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import ValidationError

from app.courses import assignments, courses, gradebook, members
from app.courses.courses import Course, CourseDraft
from app.courses.gradebook import Line
from app.courses.members import Member
from app.courses.times import zone_names
from app.web.courses.access import OwnCourse, TaughtCourse
from app.web.courses.pages.forms import Fields, Sent, picked, reasons
from app.web.courses.pages.frame import COURSE, address, go_to, show
from app.web.courses.pages.paging import View
from app.web.identity import Caller
from app.web.site import ThisSite
from store.clock import shared_now
from store.course_tables import CourseRole

router = APIRouter()


@dataclass(frozen=True)
class Standing:
    learner: Member
    lines: list[Line | None]
    """One for each assignment. None if the learner was removed while the page was drawn."""

    @property
    def points(self) -> float:
        return sum(line.points for line in self.lines if line)


@router.get(COURSE)
def course_page(request: Request, site: ThisSite, caller: Caller, course: OwnCourse) -> Response:
    with site.database.transaction() as session:
        listed, now = assignments.of_course(session, course), shared_now(session)
        learners = members.of_course(session, course.id, CourseRole.LEARNER) if course.teaching else []
        sheets = [] if course.teaching else [gradebook.sheet_for(session, course, a, caller) for a in listed]

    if not course.teaching:
        return show(request, "learning", course, own_sheets=sheets, now=now)
    return show(
        request,
        "teaching",
        course,
        assignments=listed,
        now=now,
        learner_count=len(learners),
        base_url=request.base_url,
    )


@router.get(COURSE + "/gradebook")
def course_gradebook(request: Request, site: ThisSite, course: TaughtCourse, view: View) -> Response:
    with site.database.transaction() as session:
        listed = assignments.of_course(session, course)
        learners = members.of_course(session, course.id, CourseRole.LEARNER)
        sheets = [gradebook.sheet(session, course, assignment) for assignment in listed]

    columns = [{line.learner.user_id: line for line in sheet.lines} for sheet in sheets]
    standings = (Standing(each, [column.get(each.user_id) for column in columns]) for each in learners)
    page = view.of(standings, lambda standing: standing.learner, lambda standing: standing.points)
    return show(request, "course_gradebook", course, assignments=listed, view=view, page=page)


@router.post(COURSE + "/joining")
def set_joining(site: ThisSite, course: TaughtCourse, is_open: Annotated[bool, Form()] = False) -> Response:
    with site.database.transaction() as session:
        courses.set_joining(session, course, is_open)
    return go_to(address(course), "new-code" if is_open else "no-code")


@router.get(COURSE + "/settings")
def settings_page(request: Request, course: TaughtCourse) -> Response:
    return _settings(request, course, Fields(name=course.name, time_zone=course.time_zone))


@router.post(COURSE + "/settings")
def change_settings(request: Request, site: ThisSite, course: TaughtCourse, form: Sent) -> Response:
    try:
        draft = CourseDraft(**picked(form, "name", "time_zone"))
    except ValidationError as error:
        return _settings(request, course, form, reasons(error))

    with site.database.transaction() as session:
        courses.change(session, course, draft)
    return go_to(f"{address(course)}/settings", "saved")


def _settings(request: Request, course: Course, form: Fields, faults: Sequence[str] = ()) -> Response:
    return show(request, "settings", course, faults=faults, form=form, zones=zone_names())
