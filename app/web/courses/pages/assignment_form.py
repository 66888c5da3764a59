"""Making, changing and deleting an assignment."""

from collections.abc import Sequence
from datetime import timedelta

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from app.courses import assignments
from app.courses.assignments import Assignment, AssignmentDraft
from app.courses.courses import Course
from app.courses.errors import CourseError
from app.courses.times import local
from app.web.courses.access import ItsAssignment, TaughtCourse
from app.web.courses.pages.forms import Fields, Place, Sent, picked, reasons
from app.web.courses.pages.frame import ASSIGNMENT, COURSE, address, go_to, show
from app.web.formats import clock_field
from app.web.shelf import OwnShelf, Shelf
from app.web.site import Site, ThisSite
from store.columns import now

_TIMES = ("opens_at", "due_at")
_NUMBERS = ("late_percent", "speed_percent", "speed_ratio")

router = APIRouter()


@router.get(COURSE + "/new-assignment")
def new_assignment_page(request: Request, shelf: OwnShelf, course: TaughtCourse) -> Response:
    today = local(now(), course.time_zone)
    suggested = {name: _exact(AssignmentDraft.model_fields[name].default) for name in _NUMBERS} | {
        "opens_at": clock_field(today, course.time_zone),
        "due_at": clock_field(today.replace(hour=23, minute=59) + timedelta(weeks=1), course.time_zone),
    }
    return _form(request, shelf, course, None, Fields(suggested))


@router.post(COURSE + "/new-assignment")
def make_assignment(
    request: Request, site: ThisSite, shelf: OwnShelf, course: TaughtCourse, form: Sent
) -> Response:
    return _save(request, site, shelf, course, None, form)


@router.get(ASSIGNMENT + "/edit")
def edit_page(request: Request, shelf: OwnShelf, course: TaughtCourse, assignment: ItsAssignment) -> Response:
    return _form(request, shelf, course, assignment, _fields_of(course, assignment))


@router.post(ASSIGNMENT + "/edit")
def edit_assignment(
    request: Request,
    site: ThisSite,
    shelf: OwnShelf,
    course: TaughtCourse,
    assignment: ItsAssignment,
    form: Sent,
) -> Response:
    return _save(request, site, shelf, course, assignment, form)


@router.post(ASSIGNMENT + "/delete")
def delete_assignment(site: ThisSite, course: TaughtCourse, assignment: ItsAssignment) -> Response:
    with site.database.transaction() as session:
        assignments.remove(session, assignment)
    return go_to(address(course), "deleted")


def _save(
    request: Request, site: Site, shelf: Shelf, course: Course, old: Assignment | None, form: Fields
) -> Response:
    try:
        draft = _draft(course, old, form)
        with site.database.transaction() as session:
            saved = assignments.save(session, course, draft, shelf.titles, old)
    except (CourseError, ValidationError) as error:
        titles = shelf.titles
        labels: dict[Place, str] = {
            ("tasks", place, "points"): f"The points for {titles.get(slug, slug)}"
            for place, slug in enumerate(form.getlist("problem"))
        }
        return _form(request, shelf, course, old, form, reasons(error, labels))
    return go_to(address(course, saved), "saved")


def _draft(course: Course, old: Assignment | None, form: Fields) -> AssignmentDraft:
    unlisted = form.getlist("unlisted")
    tasks = [
        {"problem": slug, "points": form.get(f"points-{slug}", ""), "unlisted": slug in unlisted}
        for slug in form.getlist("problem")
    ]
    # The form shows neither seconds nor offsets, so a time that was left alone must not be read from it.
    untouched = {
        name: getattr(old, name)
        for name in _TIMES
        if old and form.get(name) == clock_field(getattr(old, name), course.time_zone)
    }
    return AssignmentDraft.model_validate(
        picked(form, "title", *_TIMES, *_NUMBERS)
        | untouched
        | {"tasks": tasks, "interpreter_counts": "interpreter_counts" in form}
    )


def _fields_of(course: Course, assignment: Assignment) -> Fields:
    fields = [("title", assignment.title)]
    fields += [(name, clock_field(getattr(assignment, name), course.time_zone)) for name in _TIMES]
    fields += [(name, _exact(getattr(assignment, name))) for name in _NUMBERS]
    if assignment.interpreter_counts:
        fields.append(("interpreter_counts", "on"))

    for task in assignment.tasks:
        fields += [("problem", task.problem), (f"points-{task.problem}", _exact(task.points))]
        if task.unlisted:
            fields.append(("unlisted", task.problem))
    return Fields(fields)


def _form(
    request: Request,
    shelf: Shelf,
    course: Course,
    old: Assignment | None,
    form: Fields,
    faults: Sequence[str] = (),
) -> Response:
    """The assignment's own problems come first, in its order, also those that are no longer installed."""
    offered = dict.fromkeys(old.problems if old else ()) | {each.slug: each for each in shelf.problems}
    return show(request, "assignment_form", course, old, faults=faults, form=form, offered=offered)


def _exact(number: float) -> str:
    return str(number).removesuffix(".0")
