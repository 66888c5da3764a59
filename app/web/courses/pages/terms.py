"""Copying a course or an assignment, and archiving and deleting a course."""

from collections.abc import Sequence
from datetime import date, timedelta

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from app.courses import assignments, courses, terms
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.errors import CourseError
from app.courses.terms import AssignmentCopy, CourseCopy
from app.courses.times import local
from app.web.courses.access import KeptAssignment, KeptCourse
from app.web.courses.pages.forms import Fields, Place, Sent, picked, reasons
from app.web.courses.pages.frame import ASSIGNMENT, COURSE, address, go_to, show
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from app.web.stale_forms import Seen
from store.columns import now
from store.users import User

_LABELS: dict[Place, str] = {("shift_days",): "The number of days to the new opening"}

router = APIRouter()


@router.get(COURSE + "/copy")
def course_copy_page(request: Request, site: ThisSite, course: KeptCourse) -> Response:
    return _course_form(request, site, course, Fields(name=course.name))


@router.post(COURSE + "/copy")
def copy_course(request: Request, site: ThisSite, caller: Caller, course: KeptCourse, form: Sent) -> Response:
    try:
        with site.database.transaction() as session:
            days = _shift(course, assignments.of_course(session, course), form)
            wanted = CourseCopy(name=form.get("name", ""), shift_days=days)
            copy = terms.copy_course(session, course, caller, wanted)
    except (CourseError, ValidationError) as error:
        return _course_form(request, site, course, form, reasons(error, _LABELS))
    return go_to(address(copy), "course-copied")


@router.get(ASSIGNMENT + "/copy")
def assignment_copy_page(
    request: Request, site: ThisSite, caller: Caller, course: KeptCourse, assignment: KeptAssignment
) -> Response:
    form = Fields(title=assignment.title, course_id=str(course.id))
    return _assignment_form(request, site, caller, course, assignment, form)


@router.post(ASSIGNMENT + "/copy")
def copy_assignment(
    request: Request,
    site: ThisSite,
    caller: Caller,
    course: KeptCourse,
    assignment: KeptAssignment,
    form: Sent,
) -> Response:
    try:
        days = _shift(course, [assignment], form)
        wanted = AssignmentCopy.model_validate({**picked(form, "title", "course_id"), "shift_days": days})
        with site.database.transaction() as session:
            target, copy = terms.copy_assignment(session, course, assignment, caller, wanted)
    except (CourseError, ValidationError) as error:
        return _assignment_form(request, site, caller, course, assignment, form, reasons(error, _LABELS))
    return go_to(address(target, copy), "assignment-copied")


@router.post(COURSE + "/archive")
def archive(site: ThisSite, course: KeptCourse) -> Response:
    with site.database.transaction() as session:
        terms.archive(session, course)
    return go_to(f"{address(course)}/settings")


@router.post(COURSE + "/restore")
def restore(site: ThisSite, course: KeptCourse, seen: Seen) -> Response:
    if course.archived_at:
        seen.require(course.archived_at, "The course")
    with site.database.transaction() as session:
        terms.restore(session, course)
    return go_to(f"{address(course)}/settings", "restored")


@router.post(COURSE + "/delete")
def delete_course(site: ThisSite, course: KeptCourse, seen: Seen) -> Response:
    seen.require(course.archived_at, "The course")
    with site.database.transaction() as session:
        terms.remove(session, course)
    return go_to("/courses", "course-deleted")


def _first_day(course: Course, listed: Sequence[Assignment]) -> date:
    return local(min((each.opens_at for each in listed), default=now()), course.time_zone).date()


def _shift(course: Course, listed: Sequence[Assignment], form: Fields) -> int:
    try:
        return (
            (date.fromisoformat(form.get("opens_on", "")) - _first_day(course, listed)).days if listed else 0
        )
    except ValueError:
        raise CourseError("The opening must be a date.") from None


def _suggested_day(course: Course, listed: Sequence[Assignment]) -> date:
    """On the same weekday, and in the future, so that a copy shows learners nothing by accident."""
    first, today = _first_day(course, listed), local(now(), course.time_zone).date()
    return first + timedelta(weeks=max(0, (today - first).days // 7) + 1)


def _course_form(
    request: Request, site: Site, course: Course, form: Fields, faults: Sequence[str] = ()
) -> Response:
    with site.database.transaction() as session:
        listed = assignments.of_course(session, course)

    suggested = _suggested_day(course, listed)
    return show(request, "copy", course, faults=faults, form=form, listed=listed, suggested=suggested)


def _assignment_form(
    request: Request,
    site: Site,
    caller: User,
    course: Course,
    assignment: Assignment,
    form: Fields,
    faults: Sequence[str] = (),
) -> Response:
    with site.database.transaction() as session:
        targets = [each for each in courses.of_user(session, caller) if each.editable]

    return show(
        request,
        "copy",
        course,
        assignment,
        faults=faults,
        form=form,
        listed=[assignment],
        suggested=_suggested_day(course, [assignment]),
        targets=targets,
    )
