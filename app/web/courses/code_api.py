"""The REST API of an assignment's code: voiding and commenting on it, downloading it and comparing it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.courses import reviews, similarity, sources
from app.courses.overrides import Marking, Remark
from app.courses.reviews import LineComment, LineCommentDraft
from app.courses.similarity import Report
from app.web.courses.access import Id, ItsAssignment, ItsProblem, ItsWork, StaffedCourse
from app.web.courses.downloads import ZIP, zip_file
from app.web.identity import Caller
from app.web.schemas import refusals
from app.web.site import ThisSite
from app.web.visible_problems import Visible

_ASSIGNMENT = "/api/v1/courses/{course_id}/assignments/{assignment_id}"
_SUBMISSION = _ASSIGNMENT + "/submissions/{submission_id}"

router = APIRouter(tags=["grades"], responses=refusals(400, 401, 403, 404, 409, 413, 422))


@router.put(_SUBMISSION + "/void", status_code=204)
def void_submission(
    site: ThisSite,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    work: ItsWork,
    remark: Remark | None = None,
) -> None:
    """It earns nothing in this assignment, and uses no attempt."""
    with site.database.transaction() as session:
        marking = Marking(session, course, assignment, work.learner, caller)
        marking.set_void(work.submission.id, True, remark.comment if remark else "")


@router.delete(_SUBMISSION + "/void", status_code=204)
def restore_submission(
    site: ThisSite, caller: Caller, course: StaffedCourse, assignment: ItsAssignment, work: ItsWork
) -> None:
    with site.database.transaction() as session:
        Marking(session, course, assignment, work.learner, caller).set_void(work.submission.id, False)


@router.get(_SUBMISSION + "/comments")
def list_comments(site: ThisSite, assignment: ItsAssignment, work: ItsWork) -> list[LineComment]:
    with site.database.transaction() as session:
        return reviews.comments(session, assignment, work.submission)


@router.post(_SUBMISSION + "/comments", status_code=201)
def add_comment(
    site: ThisSite,
    caller: Caller,
    _course: StaffedCourse,
    assignment: ItsAssignment,
    work: ItsWork,
    draft: LineCommentDraft,
) -> LineComment:
    """The learner sees it at once. Sending it again adds no second one."""
    with site.database.transaction() as session:
        return reviews.add_comment(session, assignment, work.submission, draft, caller)


@router.delete(_SUBMISSION + "/comments/{comment_id}", status_code=204)
def remove_comment(
    site: ThisSite,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    work: ItsWork,
    comment_id: Id,
) -> None:
    with site.database.transaction() as session:
        reviews.remove_comment(session, course, assignment, work.submission, comment_id, caller)


@router.get(_ASSIGNMENT + "/sources.zip", response_class=Response, responses={200: {"content": ZIP}})
def download_sources(
    site: ThisSite,
    course: StaffedCourse,
    assignment: ItsAssignment,
    unsolved: Annotated[bool, Query(description="Where none counts, add the learner's latest.")] = False,
) -> Response:
    """The submissions that count, as `problem/account.py`, and `index.csv`."""
    files = sources.files(site.database, course, assignment, unsolved)
    return zip_file(files, course.name, assignment.title, "sources")


@router.get(_ASSIGNMENT + "/similarity/{problem}")
def get_similarity(
    site: ThisSite, visible: Visible, course: StaffedCourse, assignment: ItsAssignment, problem: ItsProblem
) -> Report:
    """Pairs of learners who share code that is in neither the starter nor the model. It proves nothing."""
    installed = visible.get(problem)
    compared = list(sources.of_assignment(site.database, course, assignment, [problem], unsolved=True))
    return similarity.report(installed, compared)
