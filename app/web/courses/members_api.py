"""The REST API for correcting and merging a course's members."""

from typing import Annotated

from fastapi import APIRouter, Body

from app.courses import member_changes
from app.courses.member_changes import MemberChange
from app.courses.members import Member
from app.web.courses.access import ItsMember, TaughtCourse
from app.web.identity import Caller
from app.web.schemas import refusals
from app.web.site import ThisSite

router = APIRouter(
    prefix="/api/v1/courses/{course_id}/members/{user_id}",
    tags=["courses"],
    responses=refusals(400, 401, 403, 404, 409, 413, 422),
)


@router.patch("")
def change_member(
    site: ThisSite, caller: Caller, course: TaughtCourse, member: ItsMember, wanted: MemberChange
) -> Member:
    with site.database.transaction() as session:
        return member_changes.change(session, course.id, member, wanted, caller)


@router.post("/merge")
def merge_learner(
    site: ThisSite,
    course: TaughtCourse,
    kept: ItsMember,
    duplicate_id: Annotated[int, Body(embed=True, ge=1, lt=2**31)],
) -> Member:
    """In this course, all that the duplicate account has submitted or will submit counts for this learner."""
    with site.database.transaction() as session:
        return member_changes.merge(session, course.id, kept, duplicate_id)


@router.delete("/merge", status_code=204)
def separate_learner(site: ThisSite, course: TaughtCourse, kept: ItsMember) -> None:
    with site.database.transaction() as session:
        member_changes.separate(session, course.id, kept)
