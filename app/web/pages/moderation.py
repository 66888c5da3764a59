"""An admin's page for one account: suspending it and removing it."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from app.courses import courses, leaving
from app.sso import identities
from app.web.identity import AnotherUser
from app.web.rendering import render
from app.web.site import Site, ThisSite
from store import history
from store.users import User, fold

_USER = "/admin/users/{user_id}"

router = APIRouter()


@router.get(_USER)
def user_page(request: Request, site: ThisSite, person: AnotherUser) -> Response:
    return _page(request, site, person)


@router.post(_USER + "/suspend")
def suspend(site: ThisSite, person: AnotherUser) -> Response:
    site.accounts.suspend(person)
    return RedirectResponse(_USER.format(user_id=person.id), 303)


@router.post(_USER + "/reinstate")
def reinstate(site: ThisSite, person: AnotherUser) -> Response:
    site.accounts.reinstate(person)
    return RedirectResponse(_USER.format(user_id=person.id), 303)


@router.post(_USER + "/remove")
def remove(
    request: Request, site: ThisSite, person: AnotherUser, name: Annotated[str, Form()] = ""
) -> Response:
    if fold(name.strip()) != fold(person.name):
        return _page(
            request, site, person, 422, error="That is not this account's name, so nothing was removed."
        )

    leaving.remove_account(site.database, person)
    return RedirectResponse("/admin?removed=true", 303)


def _page(
    request: Request, site: Site, person: User, status: int = 200, error: str | None = None
) -> Response:
    with site.database.transaction() as session:
        theirs, count = courses.of_user(session, person), history.count(session, person)
        their_identities = identities.of_user(session, person, with_unconfirmed=True)
    return render(
        request,
        "accounts/user.html",
        status,
        person=person,
        courses=theirs,
        submission_count=count,
        identities=their_identities,
        error=error,
    )
