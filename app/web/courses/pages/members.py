"""A course's members, the import of a roster, and the one-time links of new accounts."""

import base64
from collections.abc import Sequence
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, File, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.courses import invitations, members, roster, spreadsheets
from app.courses.courses import Course
from app.courses.errors import CourseError
from app.courses.invitations import TokenMaker
from app.courses.roster_file import MAX_ROSTER_BYTES, RosterError, read_roster
from app.web.courses.access import ItsMember, StaffedCourse, TaughtCourse
from app.web.courses.pages.forms import Fields, Sent, reasons
from app.web.courses.pages.frame import COURSE, address, go_to, show
from app.web.courses.pages.paging import View
from app.web.form_secrets import EarlierSecrets, NewSecrets, Secrets
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from app.web.stale_forms import Seen
from store.course_tables import CourseRole

_PIECE_LENGTH = 500_000
"""The preview carries the file in several fields, since Starlette refuses one of more than 1 MB."""

_LINKS_CHANGED = "Links have been made or used since you opened the page, so none was replaced."

router = APIRouter()


@router.get(COURSE + "/members")
def members_page(request: Request, site: ThisSite, course: StaffedCourse, view: View) -> Response:
    return _members(request, site, course, view)


@router.post(COURSE + "/instructors")
def add_staff(request: Request, site: ThisSite, course: TaughtCourse, view: View, form: Sent) -> Response:
    user = site.accounts.find(form.get("account", ""))
    role = CourseRole.ASSISTANT if form.get("role") == CourseRole.ASSISTANT else CourseRole.INSTRUCTOR
    try:
        with site.database.transaction() as session:
            members.add_staff(session, course.id, user, role)
    except CourseError as error:
        return _members(request, site, course, view, form, reasons(error))
    return go_to(f"{address(course)}/members", "staff-added")


@router.post(COURSE + "/members/{user_id}/remove")
def remove_member(
    site: ThisSite, caller: Caller, course: TaughtCourse, member: ItsMember, view: View, seen: Seen
) -> Response:
    seen.require(member.role, "This member's role")
    with site.database.transaction() as session:
        members.remove(session, course.id, member, caller)
    return RedirectResponse(f"{address(course)}/members?done=removed&{view.query()}", 303)


@router.post(COURSE + "/links")
def new_links(
    request: Request, site: ThisSite, course: TaughtCourse, view: View, seen: Seen, secrets: NewSecrets
) -> Response:
    with site.database.transaction() as session:
        is_stale = seen.differs_from(invitations.hashes(session, course.id))
        if not is_stale:
            invitations.reissue(session, course.id, token_for=_tokens(secrets))

    if is_stale:
        return _members(request, site, course, view, faults=[_LINKS_CHANGED])
    return _go_to_links(course, secrets)


@router.post(COURSE + "/members/{user_id}/link")
def new_link(
    request: Request,
    site: ThisSite,
    course: TaughtCourse,
    member: ItsMember,
    view: View,
    seen: Seen,
    secrets: NewSecrets,
) -> Response:
    with site.database.transaction() as session:
        is_stale = seen.differs_from(invitations.hashes(session, course.id).get(member.user_id))
        if not is_stale:
            invitations.reissue(session, course.id, member, _tokens(secrets))

    if is_stale:
        return _members(request, site, course, view, faults=[_LINKS_CHANGED])
    return _go_to_links(course, secrets)


@router.get(COURSE + "/links")
def links_page(request: Request, site: ThisSite, course: TaughtCourse, secrets: EarlierSecrets) -> Response:
    with site.database.transaction() as session:
        working = invitations.still_working(session, course.id, _tokens(secrets)) if secrets else []

    base_url = str(request.base_url).rstrip("/")
    return show(
        request,
        "links",
        course,
        invitations=working,
        base_url=base_url,
        file=base64.b64encode(spreadsheets.links(working, base_url)).decode(),
        lifetime=invitations.LIFETIME,
    )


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
def import_roster(
    request: Request, site: ThisSite, course: TaughtCourse, form: Sent, secrets: NewSecrets
) -> Response:
    try:
        file = base64.urlsafe_b64decode("".join(form.getlist("piece")))
    except ValueError:
        raise HTTPException(422, "The roster was damaged on its way. Upload it again.") from None

    try:
        people = read_roster(file)
        with site.database.transaction() as session:
            plan = roster.carry_out(session, course.id, people, _tokens(secrets))
    except CourseError as error:
        return _upload(request, course, error)

    if not plan.invitations:
        return go_to(f"{address(course)}/members", "imported")
    return _go_to_links(course, secrets, done="invited")


def _members(
    request: Request,
    site: Site,
    course: Course,
    view: View,
    form: Fields | None = None,
    faults: Sequence[str] = (),
) -> Response:
    with site.database.transaction() as session:
        everyone = members.of_course(session, course.id)
        link_hashes = invitations.hashes(session, course.id)

    learners = [member for member in everyone if member.role is CourseRole.LEARNER]
    return show(
        request,
        "members",
        course,
        faults=faults,
        form=form or Fields(),
        staff=[member for member in everyone if member.role is not CourseRole.LEARNER],
        learners=learners,
        link_hashes=link_hashes,
        view=view,
        page=view.of(learners, lambda member: member),
    )


def _upload(request: Request, course: Course, error: CourseError | None = None) -> Response:
    faults = error.faults if isinstance(error, RosterError) else reasons(error) if error else ()
    return show(request, "roster", course, faults=faults, max_bytes=MAX_ROSTER_BYTES)


def _tokens(secrets: Secrets) -> TokenMaker:
    return lambda member: secrets.make(f"link for {member.user_id}")


def _go_to_links(course: Course, secrets: Secrets, **news: str) -> Response:
    query = urlencode({"receipt": secrets.receipt_id, **news})
    return RedirectResponse(f"{address(course)}/links?{query}", 303)
