"""An assignment's code: one submission with its comments, and all of them compared."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError
from sqlalchemy.orm import Session

from app.courses import gradebook, reviews
from app.courses.adjustments import Adjustment
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.errors import CourseError, StaleError
from app.courses.overrides import Marking, Remark
from app.courses.reviews import LineCommentDraft
from app.web.courses.access import Id, ItsAssignment, ItsProblem, ItsWork, OwnCourse, StaffedCourse, Work
from app.web.courses.code_api import get_similarity, remove_comment
from app.web.courses.pages.forms import Fields, Sent, picked, reasons
from app.web.courses.pages.frame import ASSIGNMENT, address, go_to, show
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from app.web.stale_forms import Seen
from app.web.visible_problems import Visible, VisibleProblems
from store import submissions

_SUBMISSION = ASSIGNMENT + "/submissions/{submission_id}"

router = APIRouter()


@router.get(ASSIGNMENT + "/code")
def code_page(
    request: Request, visible: Visible, course: StaffedCourse, assignment: ItsAssignment
) -> Response:
    return show(request, "code", course, assignment, titles=visible.titles)


@router.get(ASSIGNMENT + "/similarity/{problem}")
def similarity_page(
    request: Request,
    site: ThisSite,
    visible: Visible,
    course: StaffedCourse,
    assignment: ItsAssignment,
    problem: ItsProblem,
) -> Response:
    report = get_similarity(site, visible, course, assignment, problem)
    return show(request, "similarity", course, assignment, report=report, titles=visible.titles)


@router.get(_SUBMISSION)
def review_page(
    request: Request,
    site: ThisSite,
    visible: Visible,
    course: OwnCourse,
    assignment: ItsAssignment,
    work: ItsWork,
) -> Response:
    return _review(request, site, visible, course, assignment, work, Fields())


@router.post(_SUBMISSION + "/comments")
def comment(
    request: Request,
    site: ThisSite,
    visible: Visible,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    work: ItsWork,
    form: Sent,
) -> Response:
    try:
        draft = LineCommentDraft.model_validate(picked(form, "line", "text"))
        with site.database.transaction() as session:
            added = reviews.add_comment(session, assignment, work.submission, draft, caller)
    except (CourseError, ValidationError) as error:
        return _review(request, site, visible, course, assignment, work, form, reasons(error))
    return go_to(f"{_address(course, assignment, work)}#comment-{added.id}")


@router.post(_SUBMISSION + "/comments/{comment_id}/remove")
def delete_comment(
    site: ThisSite,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    work: ItsWork,
    comment_id: Id,
) -> Response:
    remove_comment(site, caller, course, assignment, work, comment_id)
    return go_to(_address(course, assignment, work), "comment-deleted")


@router.post(_SUBMISSION + "/void")
def void(
    request: Request,
    site: ThisSite,
    visible: Visible,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    work: ItsWork,
    form: Sent,
) -> Response:
    try:
        remark = Remark.model_validate(picked(form, "comment"))
        with site.database.transaction() as session:
            marking = Marking(session, course, assignment, work.learner, caller)
            if _void_of(session, course, assignment, work):
                raise StaleError("It has been voided since you opened the page. Your comment was not saved.")
            marking.set_void(work.submission.id, True, remark.comment)
    except (CourseError, ValidationError) as error:
        return _review(request, site, visible, course, assignment, work, form, reasons(error))
    return go_to(_address(course, assignment, work), "voided")


@router.post(_SUBMISSION + "/unvoid")
def restore(
    site: ThisSite,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    work: ItsWork,
    seen: Seen,
) -> Response:
    with site.database.transaction() as session:
        marking = Marking(session, course, assignment, work.learner, caller)
        if present := _void_of(session, course, assignment, work):
            seen.require(present, "Why it is voided")
        marking.set_void(work.submission.id, False)
    return go_to(_address(course, assignment, work), "unvoided")


def _address(course: Course, assignment: Assignment, work: Work) -> str:
    return f"{address(course, assignment)}/submissions/{work.submission.id}"


def _void_of(session: Session, course: Course, assignment: Assignment, work: Work) -> Adjustment | None:
    return gradebook.scorer(session, course, assignment, [work.learner]).voids.get(work.submission.id)


def _review(
    request: Request,
    site: Site,
    visible: VisibleProblems,
    course: Course,
    assignment: Assignment,
    work: Work,
    form: Fields,
    faults: Sequence[str] = (),
) -> Response:
    submission = work.submission
    with site.database.transaction() as session:
        scores = gradebook.attempts(session, course, assignment, work.learner)[submission.problem]
        source = submissions.source(session, submission)
        comments = reviews.comments(session, assignment, submission)
        voided = _void_of(session, course, assignment, work)

    return show(
        request,
        "review",
        course,
        assignment,
        faults=faults,
        form=form,
        learner=work.learner,
        submission=submission,
        score=next((each for each in scores if each.submission_id == submission.id), None),
        source=source,
        comments=comments,
        voided=voided,
        titles=visible.titles,
    )
