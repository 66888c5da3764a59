"""One member of a course: their details and role, and the accounts that are merged into theirs."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import ValidationError

from app.courses import member_changes, members
from app.courses.courses import Course
from app.courses.errors import CourseError, StaleError
from app.courses.member_changes import MemberChange
from app.courses.members import Member
from app.web.courses.access import ItsMember, TaughtCourse
from app.web.courses.pages.forms import Fields, Place, Sent, reasons
from app.web.courses.pages.frame import COURSE, address, go_to, show
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from app.web.stale_forms import Seen
from store.course_tables import CourseRole

_MEMBER = COURSE + "/members/{user_id}"
_LABELS: dict[Place, str] = {
    ("full_name",): "The name",
    ("student_id",): "The student ID",
    ("role",): "The role",
}

router = APIRouter()


@router.get(_MEMBER)
def member_page(request: Request, site: ThisSite, course: TaughtCourse, member: ItsMember) -> Response:
    return _page(request, site, course, member, Fields())


@router.post(_MEMBER)
def change_member(
    request: Request,
    site: ThisSite,
    caller: Caller,
    course: TaughtCourse,
    member: ItsMember,
    form: Sent,
    seen: Seen,
) -> Response:
    try:
        wanted = MemberChange.model_validate({name: form.get(name) for name in MemberChange.model_fields})
        with site.database.transaction() as session:
            member = member_changes.locked(session, course.id, member)
            changed = member_changes.change(session, course.id, member, wanted, caller)
            if changed != member and seen.differs_from(_details(member)):
                present = ", ".join(filter(None, _details(member)))
                raise StaleError(
                    f"Since you opened the page, this has become {present}. "
                    "Nothing was saved. Save again to replace that."
                )
    except (CourseError, ValidationError) as error:
        return _page(request, site, course, member, form, reasons(error, _LABELS))
    return go_to(f"{address(course)}/members/{member.user_id}", "saved")


@router.post(_MEMBER + "/merge")
def merge(
    request: Request,
    site: ThisSite,
    course: TaughtCourse,
    kept: ItsMember,
    duplicate_id: Annotated[int, Form(ge=1, lt=2**31)],
) -> Response:
    try:
        with site.database.transaction() as session:
            member_changes.merge(session, course.id, kept, duplicate_id)
    except CourseError as error:
        return _page(request, site, course, kept, Fields(), reasons(error))
    return go_to(f"{address(course)}/members/{kept.user_id}", "merged")


@router.post(_MEMBER + "/separate")
def separate(site: ThisSite, course: TaughtCourse, kept: ItsMember, seen: Seen) -> Response:
    if kept.merged:
        seen.require(kept.merged, "The list of their accounts")
    with site.database.transaction() as session:
        member_changes.separate(session, course.id, kept)
    return go_to(f"{address(course)}/members/{kept.user_id}", "separated")


def _details(member: Member) -> tuple[str, ...]:
    return member.full_name, member.student_id, member.role


def _page(
    request: Request, site: Site, course: Course, member: Member, form: Fields, faults: Sequence[str] = ()
) -> Response:
    with site.database.transaction() as session:
        learners = members.of_course(session, course.id, CourseRole.LEARNER)

    return show(
        request,
        "member",
        course,
        faults=faults,
        member=member,
        details=_details(member),
        form=form,
        roles=list(CourseRole),
        others=[each for each in learners if each.user_id != member.user_id],
    )
