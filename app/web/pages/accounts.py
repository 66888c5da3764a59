"""Signing up, in and out, and making the first admin."""

import re
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.accounts import MIN_PASSWORD_LENGTH, AccountError, new_secret
from app.web import identity, login_limits
from app.web.login_limits import Guess, HashingTurn, SignUp
from app.web.receipts import next_browser_secret
from app.web.rendering import render
from app.web.site import Site, ThisSite
from store.users import User

# A browser reads //host and /\host as another site.
_LOCAL_PATH = re.compile(r"(/[A-Za-z0-9_-]+)+")

Field = Annotated[str, Form()]

router = APIRouter()


@router.get("/sign-in")
def sign_in_page(request: Request) -> Response:
    return _form(request, "accounts/sign_in.html")


@router.post("/sign-in", dependencies=identity.WITH_PASSWORDS)
def sign_in(
    request: Request, site: ThisSite, guess: Guess, _turn: HashingTurn, name: Field = "", password: Field = ""
) -> Response:
    def identify() -> User:
        with login_limits.counted_if_wrong(site, guess):
            return site.accounts.check_password(name, password)

    return _admit(request, site, "accounts/sign_in.html", name, identify)


@router.get("/sign-up", dependencies=identity.WITH_PASSWORDS)
def sign_up_page(request: Request, site: ThisSite) -> Response:
    _require_open_registration(site)
    return _form(request, "accounts/sign_up.html")


@router.post("/sign-up", dependencies=identity.WITH_PASSWORDS)
def sign_up(
    request: Request,
    site: ThisSite,
    attempt: SignUp,
    _turn: HashingTurn,
    name: Field = "",
    password: Field = "",
) -> Response:
    _require_open_registration(site)
    login_limits.count(site, attempt)
    return _admit(request, site, "accounts/sign_up.html", name, lambda: site.accounts.create(name, password))


@router.get("/setup")
def setup_page(request: Request, site: ThisSite, token: str = "") -> Response:
    _require_setup_token(site, token)
    return _form(request, "accounts/setup.html")


@router.post("/setup")
def setup(
    request: Request, site: ThisSite, token: str = "", name: Field = "", password: Field = ""
) -> Response:
    _require_setup_token(site, token)
    return _admit(
        request,
        site,
        "accounts/setup.html",
        name,
        lambda: site.accounts.create_first_admin(token, name, password),
    )


@router.post(identity.SIGN_OUT)
def sign_out(request: Request, site: ThisSite) -> Response:
    if identity.visitor(request) is None:
        return RedirectResponse(destination(request), 303)
    return _replace_secret(request, site, new_secret(), destination(request))


def signed_in(request: Request, site: Site, user: User, onward: str) -> Response:
    """Signs the browser in as a user who has just proved who they are, or chosen their password."""
    secret = site.accounts.sign_in(user, next_browser_secret(request))
    response = _replace_secret(request, site, secret, onward)
    login_limits.give_pass(request, response, site, user)
    return response


def _require_open_registration(site: Site) -> None:
    if not site.is_registration_open():
        raise HTTPException(403, "Registration is closed. Ask an admin for an account.")


def _require_setup_token(site: Site, token: str) -> None:
    if not site.accounts.is_setup_token(token):
        raise HTTPException(
            404,
            "This link has been used or has expired. Until there is an admin, each start prints a new one.",
        )


def _form(request: Request, template: str, name: str = "", error: str | None = None) -> Response:
    return render(
        request,
        template,
        422 if error else 200,
        name=name.encode(errors="replace").decode(),
        error=error,
        next=destination(request),
        min_password_length=MIN_PASSWORD_LENGTH,
    )


def _admit(request: Request, site: Site, template: str, name: str, identify: Callable[[], User]) -> Response:
    """Sign in whoever `identify` returns, or show the form again with the reason."""
    try:
        user = identify()
    except AccountError as error:
        return _form(request, template, name, str(error))
    return signed_in(request, site, user, destination(request))


def _replace_secret(request: Request, site: Site, secret: str, onward: str) -> Response:
    """The old secret ends here, so one that was planted or copied earlier is worth nothing."""
    if old_secret := identity.browser_secret(request):
        site.accounts.sign_out(old_secret)

    response = RedirectResponse(onward, 303)
    identity.set_browser_secret(request, response, secret)
    return response


def destination(request: Request) -> str:
    wanted = request.query_params.get("next", "")
    return wanted if _LOCAL_PATH.fullmatch(wanted) else "/"
