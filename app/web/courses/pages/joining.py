"""The ways into a course: the list of one's own, making one, a join code, and a roster's one-time link."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from pydantic import ValidationError

from app.accounts import MIN_PASSWORD_LENGTH, AccountError, hash_password
from app.courses import courses, invitations, members
from app.courses.courses import CourseDraft
from app.courses.errors import CourseError
from app.courses.times import zone_names
from app.web.courses.access import Staff
from app.web.courses.pages.forms import Fields, Sent, picked, reasons
from app.web.courses.pages.frame import COURSE, address, go_to, show
from app.web.identity import WITH_PASSWORDS, Caller
from app.web.login_limits import HashingTurn
from app.web.pages.accounts import signed_in
from app.web.site import Site, ThisSite
from store.users import User

router = APIRouter()


@router.get("/courses")
def course_list(request: Request, site: ThisSite, caller: Caller) -> Response:
    return _list(request, site, caller, Fields())


@router.post("/courses")
def make_course(request: Request, site: ThisSite, instructor: Staff, form: Sent) -> Response:
    try:
        draft = CourseDraft(**picked(form, "name", "time_zone"))
    except ValidationError as error:
        return _list(request, site, instructor, form, reasons(error))

    with site.database.transaction() as session:
        return go_to(address(courses.create(session, instructor, draft)))


@router.get("/join/{code}")
def join_page(request: Request, site: ThisSite, _caller: Caller, code: str) -> Response:
    """The code is in the path, since only that outlasts signing in."""
    with site.database.transaction() as session:
        name = courses.name_behind(session, code)

    if name is None:
        raise HTTPException(404, "This link no longer leads to a course. Ask your instructor for a new one.")
    return show(request, "join", name=name, code=code)


@router.post("/join")
def join(request: Request, site: ThisSite, caller: Caller, form: Sent) -> Response:
    try:
        with site.database.transaction() as session:
            return go_to(address(courses.join(session, caller, form.get("code", ""))))
    except CourseError as error:
        return _list(request, site, caller, form, reasons(error))


@router.get("/welcome")
def welcome_page(request: Request, site: ThisSite, token: str = "") -> Response:
    """Mail scanners follow links, so looking does not use one up."""
    return _welcome(request, site, token)


@router.post("/welcome", dependencies=WITH_PASSWORDS)
def set_first_password(
    request: Request,
    site: ThisSite,
    _turn: HashingTurn,
    token: str = "",
    password: Annotated[str, Form()] = "",
) -> Response:
    with site.database.transaction() as session:
        invitee = invitations.invitee(session, token)
    if invitee is None:
        return _welcome(request, site, token)

    try:
        password_hash = hash_password(password)
    except AccountError as error:
        return _welcome(request, site, token, [str(error)])

    with site.database.transaction() as session:
        user = invitations.accept(session, token, password_hash)
    return signed_in(request, site, user, "/courses")


@router.post("/welcome/course")
def open_further_course(site: ThisSite, caller: Caller, token: str = "") -> Response:
    with site.database.transaction() as session:
        return go_to(COURSE.format(course_id=invitations.confirm(session, token, caller)))


def _list(request: Request, site: Site, user: User, form: Fields, faults: Sequence[str] = ()) -> Response:
    with site.database.transaction() as session:
        own = courses.of_user(session, user)
        awaited = members.count_awaited_links(session, user)
    return show(request, "list", faults=faults, courses=own, awaited=awaited, form=form, zones=zone_names())


def _welcome(request: Request, site: Site, token: str, faults: Sequence[str] = ()) -> Response:
    with site.database.transaction() as session:
        invitee, owner = invitations.invitee(session, token), invitations.awaited_from(session, token)

    if owner:
        return show(request, "further_course", owner=owner, token=token, next="/courses")
    if invitee is None:
        raise HTTPException(404, invitations.SPENT)
    return show(
        request,
        "welcome",
        faults=faults,
        invitee=invitee,
        token=token,
        min_password_length=MIN_PASSWORD_LENGTH,
        next="/courses",
    )
