"""Making, changing and deleting an assignment."""

from collections.abc import Sequence
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from app.courses import assignments, overrides
from app.courses.assignments import TIMES, Assignment, AssignmentDraft
from app.courses.courses import Course
from app.courses.errors import CourseError, StaleError
from app.courses.times import local
from app.web.courses.access import Id, ItsAssignment, TaughtCourse
from app.web.courses.pages.forms import Fields, Place, Sent, picked, reasons
from app.web.courses.pages.frame import ASSIGNMENT, COURSE, address, go_to, show
from app.web.courses.pages.merging import merge
from app.web.formats import clock_field
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from app.web.visible_problems import Visible, VisibleProblems
from store.columns import now
from store.users import User

_OPTIONAL = ("closes_at", "max_attempts")
_NUMBERS = ("late_percent", "speed_percent", "speed_ratio")

_OVERTAKEN = (
    "Nothing was saved, as someone has changed the assignment. The form now has their edit and yours."
)
_DELETED = "This assignment has been deleted. You can make a new one from what you typed."

router = APIRouter()


@router.get(COURSE + "/new-assignment")
def new_assignment_page(request: Request, visible: Visible, course: TaughtCourse) -> Response:
    today = local(now(), course.time_zone)
    suggested = {name: _exact(AssignmentDraft.model_fields[name].default) for name in _NUMBERS} | {
        "opens_at": clock_field(today, course.time_zone),
        "due_at": clock_field(today.replace(hour=23, minute=59) + timedelta(weeks=1), course.time_zone),
        "interpreter_counts": "on",
    }
    return _form(request, visible, course, None, Fields(suggested))


@router.post(COURSE + "/new-assignment")
def make_assignment(
    request: Request, site: ThisSite, visible: Visible, caller: Caller, course: TaughtCourse, form: Sent
) -> Response:
    if form.get("time_zone", course.time_zone) != course.time_zone:
        fault = f"The course's time zone is now {course.time_zone}. Check the times, and send the form again."
        return _form(request, visible, course, None, form, [fault])
    return _save(request, site, visible, caller, course, None, form)


@router.get(ASSIGNMENT + "/edit")
def edit_page(
    request: Request, visible: Visible, course: TaughtCourse, assignment: ItsAssignment
) -> Response:
    return _form(request, visible, course, assignment, _fields_of(course, assignment))


@router.post(ASSIGNMENT + "/edit")
def edit_assignment(
    request: Request,
    site: ThisSite,
    visible: Visible,
    caller: Caller,
    course: TaughtCourse,
    assignment_id: Id,
    form: Sent,
) -> Response:
    def present() -> Assignment | None:
        with site.database.transaction() as session:
            return assignments.find(session, course, assignment_id)

    if assignment := present():
        try:
            return _save(request, site, visible, caller, course, assignment, form)
        except StaleError:
            assignment = present()

    if assignment is None:
        response = _form(request, visible, course, None, form, [_DELETED])
        response.status_code = 404
        return response

    original = Fields(parse_qsl(form.get("original", ""), keep_blank_values=True))
    merged, news = merge(original, form, _fields_of(course, assignment), visible.titles)
    return _form(
        request, visible, course, assignment, merged, [*news, "Check it, and save again."], _OVERTAKEN
    )


@router.post(ASSIGNMENT + "/delete")
def delete_assignment(site: ThisSite, course: TaughtCourse, assignment: ItsAssignment) -> Response:
    with site.database.transaction() as session:
        assignments.remove(session, assignment)
    return go_to(address(course), "deleted")


def _save(
    request: Request,
    site: Site,
    visible: VisibleProblems,
    caller: User,
    course: Course,
    old: Assignment | None,
    form: Fields,
) -> Response:
    try:
        draft = _draft(course, old, form)
        with site.database.transaction() as session:
            saved = overrides.save_keeping_excuses(session, course, draft, visible.titles, old, caller)
    except StaleError:
        raise
    except (CourseError, ValidationError) as error:
        titles = visible.titles
        labels: dict[Place, str] = {
            ("tasks", place, "points"): f"The points for {titles.get(slug, slug)}"
            for place, slug in enumerate(form.getlist("problem"))
        }
        return _form(request, visible, course, old, form, reasons(error, labels))
    return go_to(address(course, saved), "saved")


def _draft(course: Course, old: Assignment | None, form: Fields) -> AssignmentDraft:
    unlisted = form.getlist("unlisted")
    tasks = [
        {"problem": slug, "points": form.get(f"points-{slug}", ""), "unlisted": slug in unlisted}
        for slug in form.getlist("problem")
    ]
    # The form shows neither seconds nor offsets, so a time that was left alone must not be read from it.
    untouched = {
        name: moment
        for name in TIMES
        if (moment := getattr(old, name, None)) and form.get(name) == clock_field(moment, course.time_zone)
    }
    return AssignmentDraft.model_validate(
        picked(form, "title", "max_attempts", *TIMES, *_NUMBERS)
        | {name: None for name in _OPTIONAL if not form.get(name, "").strip()}
        | untouched
        | {"tasks": tasks, "interpreter_counts": "interpreter_counts" in form}
        | {"revision": form.get("revision") if old else None}
    )


def _fields_of(course: Course, assignment: Assignment) -> Fields:
    """`original` comes back with the form, and tells what was typed from what was left alone."""
    fields = [("title", assignment.title), ("time_zone", course.time_zone)]
    for name in TIMES:
        moment = getattr(assignment, name)
        fields.append((name, clock_field(moment, course.time_zone) if moment else ""))
    fields.append(("max_attempts", str(assignment.max_attempts or "")))
    fields += [(name, _exact(getattr(assignment, name))) for name in _NUMBERS]
    if assignment.interpreter_counts:
        fields.append(("interpreter_counts", "on"))

    for task in assignment.tasks:
        fields += [("problem", task.problem), (f"points-{task.problem}", _exact(task.points))]
        if task.unlisted:
            fields.append(("unlisted", task.problem))
    return Fields([*fields, ("revision", str(assignment.revision)), ("original", urlencode(fields))])


def _form(
    request: Request,
    visible: VisibleProblems,
    course: Course,
    old: Assignment | None,
    form: Fields,
    faults: Sequence[str] = (),
    heading: str | None = None,
) -> Response:
    """The assignment's own problems come first, in its order, also those that are no longer installed."""
    offered = dict.fromkeys(old.problems if old else ()) | {each.slug: each for each in visible.problems}
    return show(
        request, "assignment_form", course, old, faults=faults, heading=heading, form=form, offered=offered
    )


def _exact(number: float) -> str:
    return str(number).removesuffix(".0")
