"""The REST API for copying, archiving and deleting."""

from fastapi import APIRouter

from app.courses import terms
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.terms import AssignmentCopy, CourseCopy
from app.web.courses.access import KeptAssignment, KeptCourse
from app.web.identity import Caller
from app.web.schemas import refusals
from app.web.site import ThisSite

router = APIRouter(
    prefix="/api/v1/courses/{course_id}",
    tags=["courses"],
    responses=refusals(400, 401, 403, 404, 409, 413, 422),
)


@router.post("/copy", status_code=201)
def copy_course(site: ThisSite, caller: Caller, course: KeptCourse, wanted: CourseCopy) -> Course:
    """The copy has the assignments, and no member but the caller."""
    with site.database.transaction() as session:
        return terms.copy_course(session, course, caller, wanted)


@router.post("/assignments/{assignment_id}/copy", status_code=201)
def copy_assignment(
    site: ThisSite, caller: Caller, course: KeptCourse, assignment: KeptAssignment, wanted: AssignmentCopy
) -> Assignment:
    with site.database.transaction() as session:
        _, copy = terms.copy_assignment(session, course, assignment, caller, wanted)
    return copy


@router.post("/archive", status_code=204)
def archive_course(site: ThisSite, course: KeptCourse) -> None:
    """It can still be read. Later submissions do not count, and changes are refused with 409."""
    with site.database.transaction() as session:
        terms.archive(session, course)


@router.delete("/archive", status_code=204)
def restore_course(site: ThisSite, course: KeptCourse) -> None:
    with site.database.transaction() as session:
        terms.restore(session, course)


@router.delete("", status_code=204)
def delete_course(site: ThisSite, course: KeptCourse) -> None:
    """It must have been archived. The submissions stay."""
    with site.database.transaction() as session:
        terms.remove(session, course)
