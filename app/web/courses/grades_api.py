"""The REST API of grades: reading them, changing them by hand, and exporting them."""

from fastapi import APIRouter, Response

from app.courses import adjustments, assignments, exports, gradebook
from app.courses.adjustments import Adjustment
from app.courses.exports import Format
from app.courses.gradebook import Cell, Line, Sheet
from app.courses.overrides import Marking, OverrideDraft, Remark
from app.courses.scoring import Score
from app.web.courses.access import ItsAssignment, ItsMember, ItsProblem, OwnCourse, StaffedCourse
from app.web.courses.downloads import CSV, csv_file
from app.web.identity import Caller
from app.web.schemas import refusals
from app.web.site import ThisSite

_COURSE = "/api/v1/courses/{course_id}"
_ASSIGNMENT = _COURSE + "/assignments/{assignment_id}"
_GRADES = _ASSIGNMENT + "/grades/{user_id}"

router = APIRouter(tags=["grades"], responses=refusals(400, 401, 403, 404, 409, 413, 422))


@router.get(_COURSE + "/grades.csv", response_class=Response, responses={200: {"content": CSV}})
def export_grades(site: ThisSite, course: StaffedCourse, format: Format = Format.FULL) -> Response:
    """With every detail, or as a learning management system imports them."""
    with site.database.transaction() as session:
        content = exports.grades(session, course, assignments.of_course(session, course), format)
    return csv_file(content, course.name, _name(format))


@router.get(_ASSIGNMENT + "/grades.csv", response_class=Response, responses={200: {"content": CSV}})
def export_assignment(
    site: ThisSite, course: StaffedCourse, assignment: ItsAssignment, format: Format = Format.FULL
) -> Response:
    with site.database.transaction() as session:
        content = exports.grades(session, course, [assignment], format)
    return csv_file(content, course.name, assignment.title, _name(format))


def _name(format: Format) -> str:
    return "grades" if format is Format.FULL else f"grades for {format}"


@router.get(_ASSIGNMENT + "/grades")
def get_grades(site: ThisSite, caller: Caller, course: OwnCourse, assignment: ItsAssignment) -> Sheet:
    """A learner gets only their own line."""
    with site.database.transaction() as session:
        return gradebook.sheet_for(session, course, assignment, caller)


@router.get(_GRADES)
def list_scores(
    site: ThisSite, course: OwnCourse, assignment: ItsAssignment, learner: ItsMember
) -> dict[str, list[Score]]:
    """Each of a learner's submissions with what it earns, by problem, the newest first."""
    with site.database.transaction() as session:
        return gradebook.attempts(session, course, assignment, learner)


@router.put(_GRADES + "/{problem}")
def override_grade(
    site: ThisSite,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    learner: ItsMember,
    problem: ItsProblem,
    draft: OverrideDraft,
) -> Cell:
    """It holds whatever is submitted or regraded later."""
    with site.database.transaction() as session:
        marking = Marking(session, course, assignment, learner, caller)
        marking.override([problem], draft)
        return marking.cell(problem)


@router.delete(_GRADES + "/{problem}", status_code=204)
def clear_override(
    site: ThisSite,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    learner: ItsMember,
    problem: ItsProblem,
) -> None:
    """Ends a grade set by hand or an excuse. The submissions decide the grade again."""
    with site.database.transaction() as session:
        Marking(session, course, assignment, learner, caller).clear(problem)


@router.put(_ASSIGNMENT + "/excuses/{user_id}")
def excuse_learner(
    site: ThisSite,
    caller: Caller,
    course: StaffedCourse,
    assignment: ItsAssignment,
    learner: ItsMember,
    remark: Remark | None = None,
) -> Line:
    """From each of the assignment's problems."""
    draft = OverrideDraft(excused=True, comment=remark.comment if remark else "")
    with site.database.transaction() as session:
        marking = Marking(session, course, assignment, learner, caller)
        marking.override(assignment.problems, draft)
        return marking.line()


@router.get(_ASSIGNMENT + "/adjustments/{user_id}")
def list_adjustments(site: ThisSite, assignment: ItsAssignment, learner: ItsMember) -> list[Adjustment]:
    """What instructors and regrades have done to a learner's grades, the oldest first."""
    with site.database.transaction() as session:
        return adjustments.history(session, assignment, [learner])
