"""One learner's work on an assignment, and the forms that change their grades."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from app.courses import adjustments, earlier_work, gradebook, members, reviews
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.errors import CourseError, StaleError
from app.courses.members import Member
from app.courses.overrides import Marking, OverrideDraft
from app.web.courses.access import ItsAssignment, ItsMember, ItsProblem, OwnCourse, StaffedCourse
from app.web.courses.pages.forms import Fields, Sent, reasons
from app.web.courses.pages.frame import ASSIGNMENT, address, go_to, show
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from app.web.stale_forms import Seen
from app.web.visible_problems import Visible, VisibleProblems
from store.clock import shared_now

_LEARNER = ASSIGNMENT + "/learners/{user_id}"
_OVERTAKEN = "Someone has changed this grade since you opened the page. Send yours again to replace theirs."

router = APIRouter()


@router.post(ASSIGNMENT + "/earlier-work")
def hand_in_earlier_work(
    site: ThisSite, caller: Caller, course: OwnCourse, assignment: ItsAssignment
) -> Response:
    with site.database.transaction() as session:
        members.share_earlier_work(session, course.id, caller)
    return go_to(address(course, assignment))


@router.get(_LEARNER)
def learner_page(
    request: Request,
    site: ThisSite,
    visible: Visible,
    course: StaffedCourse,
    assignment: ItsAssignment,
    learner: ItsMember,
) -> Response:
    return show_work(request, site, visible, course, assignment, learner)


@router.post(_LEARNER + "/override")
def override(
    request: Request,
    site: ThisSite,
    visible: Visible,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    learner: ItsMember,
    form: Sent,
    seen: Seen,
) -> Response:
    """The form names one problem, or none to excuse from all."""
    chosen = form.get("problem", "")
    problems = [each for each in assignment.problems if chosen in ("", each)]
    try:
        if not problems:
            raise CourseError(f"{chosen} is no longer in the assignment.")

        given = {"excused": True} if "excused" in form else {"points": form.get("points", "")}
        draft = OverrideDraft.model_validate({"comment": form.get("comment", ""), **given})
        with site.database.transaction() as session:
            marking = Marking(session, course, assignment, learner, caller)
            if seen.differs_from(
                [cell.override for cell in marking.line().cells if cell.problem in problems]
            ):
                raise StaleError(_OVERTAKEN)
            marking.override(problems, draft)
    except (CourseError, ValidationError) as error:
        return show_work(request, site, visible, course, assignment, learner, form, reasons(error))
    return go_to(f"{address(course, assignment)}/learners/{learner.user_id}", "overridden")


@router.post(_LEARNER + "/override/{problem}/clear")
def clear(
    site: ThisSite,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    learner: ItsMember,
    problem: ItsProblem,
    seen: Seen,
) -> Response:
    with site.database.transaction() as session:
        marking = Marking(session, course, assignment, learner, caller)
        if present := marking.cell(problem).override:
            seen.require(present, "This grade")
        marking.clear(problem)
    return go_to(f"{address(course, assignment)}/learners/{learner.user_id}", "cleared")


def show_work(
    request: Request,
    site: Site,
    visible: VisibleProblems,
    course: Course,
    assignment: Assignment,
    learner: Member,
    form: Fields | None = None,
    faults: Sequence[str] = (),
) -> Response:
    with site.database.transaction() as session:
        (line,) = gradebook.sheet(session, course, assignment, [learner]).lines
        attempts, now = gradebook.attempts(session, course, assignment, learner), shared_now(session)
        can_hand_in = bool(earlier_work.withheld(session, course, assignment, [learner]))
        uncounted = {} if course.staff else earlier_work.uncounted(session, learner.user_id)
        record = adjustments.history(session, assignment, [learner])
        comments = reviews.count_comments(session, assignment, learner)

    return show(
        request,
        "work",
        course,
        assignment,
        faults=faults,
        form=form or Fields(),
        line=line,
        attempts=attempts,
        record=record,
        comments=comments,
        can_hand_in=can_hand_in,
        uncounted=uncounted,
        titles=visible.titles,
        now=now,
    )
