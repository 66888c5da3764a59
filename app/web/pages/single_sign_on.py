"""Signing in by OpenID Connect, and the pages that end any sign-in from another site."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.sso import arrivals, first_visit, identities
from app.sso.arrivals import Arrival
from app.sso.errors import SignInError
from app.sso.fields import one_line
from app.sso.first_visit import Choice
from app.sso.oidc import Flow
from app.web import identity
from app.web.identity import WITH_PASSWORDS, AnotherUser, Caller
from app.web.pages.accounts import destination, signed_in
from app.web.rendering import render
from app.web.site import ThisSite
from app.web.visits import ARRIVAL, ItsArrival, OutsideTurn, Visit, go_to_arrival
from store import users

_CALLBACK = "/sign-in/oidc/callback"
_LINK_COOKIE = "kernelgrade-link"

router = APIRouter()


async def _flow(request: Request, site: ThisSite, visit: Visit) -> Flow:
    if site.sign_in.oidc_issuer is None:
        raise HTTPException(404, "This site has no single sign-on.")
    return Flow(site.sign_in, str(request.base_url).rstrip("/") + _CALLBACK, visit.secret)


ThisFlow = Annotated[Flow, Depends(_flow)]


@router.get("/sign-in/oidc")
def start_oidc(
    request: Request, visit: Visit, flow: ThisFlow, _turn: OutsideTurn, link: str = ""
) -> Response:
    """`link` is the token of a roster's one-time link. A cookie keeps it from the provider."""
    response = visit.leave_for(flow.start(destination(request)))
    token = link if link.isascii() and link.isprintable() else ""
    identity.set_cookie(request, response, _LINK_COOKIE, token, arrivals.LIFETIME)
    return response


@router.get(_CALLBACK)
def finish_oidc(
    site: ThisSite, flow: ThisFlow, _turn: OutsideTurn, state: str = "", code: str = "", error: str = ""
) -> Response:
    if error or not code:
        raise SignInError(f"You were not signed in ({one_line(error, 40) or 'no code'}). Start again.")

    arrival = flow.finish(state, code)
    with site.database.transaction() as session:
        return go_to_arrival(arrivals.add(session, arrival))


@router.get(ARRIVAL)
def arrive(request: Request, site: ThisSite, ticket: str, arrival: ItsArrival) -> Response:
    visitor = identity.visitor(request)
    if arrival.user_id is not None:
        if visitor is None or visitor.id != arrival.user_id:
            raise HTTPException(404, arrivals.SPENT)
        return RedirectResponse(_onward(ticket, arrival), 303)

    with site.database.transaction() as session:
        if owner := identities.owner(session, arrival.person):
            users.lock_active(session, owner)
            arrivals.use(session, ticket, owner)
        else:
            options = first_visit.options(session, arrival.person, visitor, _link(request))

    if owner:
        return signed_in(request, site, owner, _onward(ticket, arrival))
    return render(request, "accounts/first_visit.html", person=arrival.person, options=options)


@router.post(ARRIVAL)
def choose_account(
    request: Request, site: ThisSite, ticket: str, arrival: ItsArrival, choice: Annotated[Choice, Form()]
) -> Response:
    visitor = identity.visitor(request)
    with site.database.transaction() as session:
        if arrival.user_id is not None or identities.owner(session, arrival.person):
            return go_to_arrival(ticket)

        user = first_visit.settle(session, arrival.person, visitor, _link(request), choice)
        users.lock_active(session, user)
        arrivals.use(session, ticket, user)
    return signed_in(request, site, user, _onward(ticket, arrival))


@router.post("/account/identities/disconnect", dependencies=WITH_PASSWORDS)
def disconnect_own_identity(site: ThisSite, caller: Caller) -> Response:
    """Never an LMS's. A learner could keep a lowered grade from it, or earn grades for a friend."""
    with site.database.transaction() as session:
        if users.password_hash(session, caller) is None:
            raise SignInError("Your account has no password, so its single sign-on stays.", 409)
        identities.leave(session, caller, site.sign_in.oidc_issuer or "")
    return RedirectResponse("/account", 303)


@router.post("/admin/users/{user_id}/identities/disconnect")
def disconnect_identity(site: ThisSite, person: AnotherUser, issuer: Annotated[str, Form()] = "") -> Response:
    with site.database.transaction() as session:
        identities.leave(session, person, issuer)
    return RedirectResponse(f"/admin/users/{person.id}", 303)


def _link(request: Request) -> str:
    return request.cookies.get(_LINK_COOKIE, "")


def _onward(ticket: str, arrival: Arrival) -> str:
    return f"{ARRIVAL.format(ticket=ticket)}/course" if arrival.launch else arrival.destination
