"""A course's members, the import of a roster, and the one-time links of new accounts."""

import base64
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, File, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.courses import invitations, members, roster, spreadsheets
from app.courses.courses import Course
from app.courses.errors import CourseError
from app.courses.invitations import Invitation
from app.courses.roster import Plan
from app.courses.roster_file import MAX_ROSTER_BYTES, RosterError, read_roster
from app.web.courses.access import ItsMember, TaughtCourse
from app.web.courses.pages.forms import Sent, reasons
from app.web.courses.pages.frame import COURSE, address, go_to, show
from app.web.courses.pages.paging import View
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from store.course_tables import CourseRole

_PIECE_LENGTH = 500_000
"""The preview carries the file in several fields, since Starlette refuses one of more than 1 MB."""

router = APIRouter()


@router.get(COURSE + "/members")
def members_page(request: Request, site: ThisSite, course: TaughtCourse, view: View) -> Response:
    return _members(request, site, course, view)


@router.post(COURSE + "/instructors")
def add_instructor(
    request: Request, site: ThisSite, course: TaughtCourse, view: View, form: Sent
) -> Response:
    account = form.get("account", "")
    user = site.accounts.find(account)
    try:
        with site.database.transaction() as session:
            members.add_instructor(session, course.id, user)
    except CourseError as error:
        return _members(request, site, course, view, account, reasons(error))
    return go_to(f"{address(course)}/members", "instructor-added")


@router.post(COURSE + "/members/{user_id}/remove")
def remove_member(
    site: ThisSite, caller: Caller, course: TaughtCourse, member: ItsMember, view: View
) -> Response:
    with site.database.transaction() as session:
        members.remove(session, course.id, member, caller)
    return RedirectResponse(f"{address(course)}/members?done=removed&{view.query()}", 303)


@router.post(COURSE + "/links")
def new_links(request: Request, site: ThisSite, course: TaughtCourse) -> Response:
    with site.database.transaction() as session:
        issued = invitations.reissue(session, course.id)
    return _links(request, course, issued)


@router.post(COURSE + "/members/{user_id}/link")
def new_link(request: Request, site: ThisSite, course: TaughtCourse, member: ItsMember) -> Response:
    with site.database.transaction() as session:
        issued = invitations.reissue(session, course.id, member)
    return _links(request, course, issued)


@router.get(COURSE + "/roster")
def roster_page(request: Request, course: TaughtCourse) -> Response:
    return _upload(request, course)


@router.post(COURSE + "/roster")
def preview_roster(
    request: Request, site: ThisSite, course: TaughtCourse, file: Annotated[bytes, File()] = b""
) -> Response:
    try:
        people = read_roster(file)
    except CourseError as error:
        return _upload(request, course, error)

    with site.database.transaction() as session:
        plan = roster.preview(session, course.id, people)

    text = base64.urlsafe_b64encode(file).decode()
    pieces = [text[start : start + _PIECE_LENGTH] for start in range(0, len(text), _PIECE_LENGTH)]
    return show(request, "roster_preview", course, plan=plan, pieces=pieces)


@router.post(COURSE + "/roster/confirm")
def import_roster(request: Request, site: ThisSite, course: TaughtCourse, form: Sent) -> Response:
    try:
        file = base64.urlsafe_b64decode("".join(form.getlist("piece")))
    except ValueError:
        raise HTTPException(422, "The roster was damaged on its way. Upload it again.") from None

    try:
        people = read_roster(file)
        with site.database.transaction() as session:
            plan = roster.carry_out(session, course.id, people)
    except CourseError as error:
        return _upload(request, course, error)

    if not plan.invitations:
        return go_to(f"{address(course)}/members", "imported")
    return _links(request, course, plan.invitations, plan)


def _members(
    request: Request, site: Site, course: Course, view: View, account: str = "", faults: Sequence[str] = ()
) -> Response:
    with site.database.transaction() as session:
        everyone = members.of_course(session, course.id)

    learners = [member for member in everyone if member.role is CourseRole.LEARNER]
    return show(
        request,
        "members",
        course,
        faults=faults,
        account=account,
        instructors=[member for member in everyone if member.role is CourseRole.INSTRUCTOR],
        learners=learners,
        view=view,
        page=view.of(learners, lambda member: member),
    )


def _upload(request: Request, course: Course, error: CourseError | None = None) -> Response:
    faults = error.faults if isinstance(error, RosterError) else reasons(error) if error else ()
    return show(request, "roster", course, faults=faults, max_bytes=MAX_ROSTER_BYTES)


def _links(
    request: Request, course: Course, issued: Sequence[Invitation], plan: Plan | None = None
) -> Response:
    """The server keeps no link, so the file for a mail merge is part of the page."""
    base_url = str(request.base_url).rstrip("/")
    return show(
        request,
        "links",
        course,
        invitations=issued,
        plan=plan,
        base_url=base_url,
        file=base64.b64encode(spreadsheets.links(issued, base_url)).decode(),
        lifetime=invitations.LIFETIME,
    )
