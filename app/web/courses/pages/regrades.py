"""Starting a regrade, looking at what it would change, and applying or discarding it."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response

from app.courses import regrades
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.errors import CourseError
from app.courses.regrade_changes import changes
from app.courses.regrades import Regrade
from app.web.courses.access import ItsAssignment, ItsRegrade, TaughtCourse
from app.web.courses.pages.forms import Sent, reasons
from app.web.courses.pages.frame import ASSIGNMENT, address, go_to, show
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from app.web.visible_problems import Visible, VisibleProblems
from grader.problems import Problem

_REGRADE = ASSIGNMENT + "/regrades/{regrade_id}"

router = APIRouter()


@router.get(ASSIGNMENT + "/regrades")
def regrade_list(
    request: Request, site: ThisSite, visible: Visible, course: TaughtCourse, assignment: ItsAssignment
) -> Response:
    return _list(request, site, visible, course, assignment)


@router.post(ASSIGNMENT + "/regrades")
def start(
    request: Request,
    site: ThisSite,
    visible: Visible,
    course: TaughtCourse,
    assignment: ItsAssignment,
    form: Sent,
) -> Response:
    slug = form.get("problem", "")
    try:
        problem = _installed(visible, slug)
        with site.database.transaction() as session:
            regrade = regrades.start(session, course, assignment, problem)
    except CourseError as error:
        return _list(request, site, visible, course, assignment, slug, reasons(error))
    return go_to(f"{address(course, assignment)}/regrades/{regrade.id}")


@router.get(_REGRADE)
def regrade_page(
    request: Request,
    site: ThisSite,
    visible: Visible,
    course: TaughtCourse,
    assignment: ItsAssignment,
    regrade: ItsRegrade,
) -> Response:
    return _page(request, site, visible, course, assignment, regrade)


@router.post(_REGRADE + "/apply")
def apply(
    request: Request,
    caller: Caller,
    site: ThisSite,
    visible: Visible,
    course: TaughtCourse,
    assignment: ItsAssignment,
    regrade: ItsRegrade,
) -> Response:
    try:
        problem = _installed(visible, regrade.problem)
        with site.database.transaction() as session:
            regrades.apply(session, course, assignment, regrade, problem, caller)
    except CourseError as error:
        return _page(request, site, visible, course, assignment, regrade, reasons(error))
    return go_to(f"{address(course, assignment)}/regrades/{regrade.id}", "applied")


@router.post(_REGRADE + "/discard")
def discard(site: ThisSite, course: TaughtCourse, assignment: ItsAssignment, regrade: ItsRegrade) -> Response:
    with site.database.transaction() as session:
        regrades.discard(session, regrade)
    return go_to(f"{address(course, assignment)}/regrades", "discarded")


def _installed(visible: VisibleProblems, slug: str) -> Problem:
    if slug not in visible.titles:
        raise CourseError("This problem is not installed, or its folder is broken.")
    return visible.get(slug)


def _list(
    request: Request,
    site: Site,
    visible: VisibleProblems,
    course: Course,
    assignment: Assignment,
    chosen: str = "",
    faults: Sequence[str] = (),
) -> Response:
    with site.database.transaction() as session:
        found = regrades.of_assignment(session, assignment)

    return show(
        request,
        "regrades",
        course,
        assignment,
        faults=faults,
        regrades=found,
        chosen=chosen,
        titles=visible.titles,
    )


def _page(
    request: Request,
    site: Site,
    visible: VisibleProblems,
    course: Course,
    assignment: Assignment,
    regrade: Regrade,
    faults: Sequence[str] = (),
) -> Response:
    with site.database.transaction() as session:
        found = changes(session, course, assignment, regrade)

    versions = {problem.slug: problem.version for problem in visible.problems}
    return show(
        request,
        "regrade",
        course,
        assignment,
        faults=faults,
        regrade=regrade,
        changes=found,
        is_outdated=versions.get(regrade.problem) != regrade.problem_version,
        titles=visible.titles,
    )
