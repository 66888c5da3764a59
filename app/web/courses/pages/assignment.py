"""An assignment: for its staff, the gradebook, insights and extensions."""

from collections.abc import Sequence
from datetime import datetime

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import ValidationError
from sqlalchemy.orm import Session

from app.courses import assignments, gradebook, insights, members
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.errors import CourseError, StaleError
from app.courses.members import Member
from app.web.courses.access import ItsAssignment, ItsMember, OwnCourse, StaffedCourse
from app.web.courses.grades_api import export_assignment
from app.web.courses.pages.forms import Fields, Sent, picked, reasons
from app.web.courses.pages.frame import ASSIGNMENT, address, go_to, show
from app.web.courses.pages.paging import View
from app.web.courses.pages.work import show_work
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from app.web.stale_forms import Seen
from app.web.visible_problems import Visible
from grader.frozen import Frozen
from store.clock import shared_now
from store.course_tables import CourseRole

router = APIRouter()
router.add_api_route(ASSIGNMENT + "/grades.csv", export_assignment)


class _Extension(Frozen):
    due_at: datetime


@router.get(ASSIGNMENT)
def assignment_page(
    request: Request,
    site: ThisSite,
    visible: Visible,
    caller: Caller,
    course: OwnCourse,
    assignment: ItsAssignment,
    view: View,
) -> Response:
    if not course.staff:
        with site.database.transaction() as session:
            learner = members.find(session, course.id, caller.id)
        if learner is None:
            raise HTTPException(404, "You have no course with this id.")
        return show_work(request, site, visible, course, assignment, learner)

    with site.database.transaction() as session:
        page = view.of_learners(session, course, [assignment])
        lines, now = gradebook.sheet(session, course, assignment, page.rows).lines, shared_now(session)

    return show(
        request,
        "gradebook",
        course,
        assignment,
        titles=visible.titles,
        view=view,
        page=page,
        lines=lines,
        now=now,
    )


@router.get(ASSIGNMENT + "/insights")
def insights_page(
    request: Request, site: ThisSite, visible: Visible, course: StaffedCourse, assignment: ItsAssignment
) -> Response:
    with site.database.transaction() as session:
        found = insights.of_assignment(session, course, assignment)
    return show(request, "insights", course, assignment, insights=found, titles=visible.titles)


@router.get(ASSIGNMENT + "/extensions")
def extensions_page(
    request: Request, site: ThisSite, course: StaffedCourse, assignment: ItsAssignment, learner: str = ""
) -> Response:
    return _extensions(request, site, course, assignment, Fields(learner=learner))


@router.post(ASSIGNMENT + "/extensions")
def extend(
    request: Request, site: ThisSite, course: StaffedCourse, assignment: ItsAssignment, form: Sent, seen: Seen
) -> Response:
    try:
        due_at = _Extension.model_validate(picked(form, "due_at")).due_at
        with site.database.transaction() as session:
            learner = _chosen(members.of_course(session, course.id), form)
            granted = _locked_extensions(session, assignment)
            if learner.user_id in granted and seen.differs_from(sorted(granted.items())):
                raise StaleError(
                    f"The extensions have changed since you opened the page, and {learner.name} has the one "
                    "below. Grant yours again to replace it."
                )
            assignments.extend(session, course, assignment, learner, due_at)
    except (CourseError, ValidationError) as error:
        return _extensions(request, site, course, assignment, form, reasons(error))
    return go_to(f"{address(course, assignment)}/extensions", "extended")


@router.post(ASSIGNMENT + "/extensions/{user_id}/end")
def end_extension(
    site: ThisSite, course: StaffedCourse, assignment: ItsAssignment, learner: ItsMember, seen: Seen
) -> Response:
    with site.database.transaction() as session:
        if due_at := _locked_extensions(session, assignment).get(learner.user_id):
            seen.require(due_at, "This extension")
        assignments.end_extension(session, assignment, learner)
    return go_to(f"{address(course, assignment)}/extensions", "extension-ended")


def _locked_extensions(session: Session, assignment: Assignment) -> dict[int, datetime]:
    assignments.lock(session, assignment)
    return assignments.extensions(session, assignment)


def _chosen(candidates: Sequence[Member], form: Fields) -> Member:
    for member in candidates:
        if str(member.user_id) == form.get("learner"):
            return member
    raise CourseError("Choose one of the course's learners.")


def _extensions(
    request: Request,
    site: Site,
    course: Course,
    assignment: Assignment,
    form: Fields,
    faults: Sequence[str] = (),
) -> Response:
    with site.database.transaction() as session:
        learners = members.of_course(session, course.id, CourseRole.LEARNER)
        granted = assignments.extensions(session, assignment)

    chosen = (due_at for user_id, due_at in granted.items() if str(user_id) == form.get("learner"))
    return show(
        request,
        "extensions",
        course,
        assignment,
        faults=faults,
        form=form,
        learners=learners,
        granted=sorted(granted.items()),
        present_deadline=next(chosen, assignment.due_at),
        extensions=[(each, granted[each.user_id]) for each in learners if each.user_id in granted],
    )
