"""Who is asking, and whether they meant to.

A program proves itself with an API token, which a browser never sends by itself. A browser has a cookie with
a random secret from its first page on; signing in replaces the secret with one that the database knows. A
browser sends that cookie whichever site told it to, so a request that changes something must also carry the
CSRF token, which is derived from the secret and which only our own pages contain.
"""

import hmac
import secrets
from datetime import timedelta
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from app.accounts import SIGN_IN_LIFETIME
from app.web.site import ThisSite, site_of
from store import users
from store.models import Role
from store.users import User

SIGN_OUT = "/sign-out"
LTI_LOGIN = "/lti/login"
LTI_LAUNCH = "/lti/launch"

_COOKIE = "kernelgrade"
_SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}
_SIGNATURE_LENGTH = 64
_FORGED = "The CSRF token is missing or out of date. Reload the page and try again."
_OUTDATED_FORM = (
    "Nothing was done: the form's CSRF token is out of date, as it is once a browser has signed in or out. "
    "Go back to the form and send it again."
)

_bearer = HTTPBearer(auto_error=False, description="A token from the account page.")
BearerToken = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


def is_api(request: Request) -> bool:
    return str(request.scope["path"]).startswith(("/api/", "/healthz", "/readyz", "/metrics"))


def browser_secret(request: Request) -> str | None:
    return request.cookies.get(_COOKIE) or None


def set_browser_secret(request: Request, response: Response, secret: str) -> None:
    set_cookie(request, response, _COOKIE, secret, SIGN_IN_LIFETIME)


def set_cookie(request: Request, response: Response, name: str, value: str, lifetime: timedelta) -> None:
    response.set_cookie(
        name,
        value,
        max_age=int(lifetime.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )


def csrf_token(secret: str) -> str:
    """Each is new, so that `app.web.receipts` can tell a form that is sent again from one on a later page."""
    return _signed(secret, secrets.token_hex(16))


def is_genuine(request: Request, token: object) -> bool:
    """Whether one of our pages sent the request, and got its CSRF token for the browser's present cookie."""
    secret = browser_secret(request)
    if not (secret and isinstance(token, str) and token.isascii()):
        return False

    # A neighbouring host can plant a cookie whose token it knows, but cannot fake this header.
    is_ours = request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
    return is_ours and hmac.compare_digest(token, _signed(secret, token[:-_SIGNATURE_LENGTH]))


def _signed(secret: str, nonce: str) -> str:
    return nonce + hmac.new(secret.encode(), f"csrf{nonce}".encode(), "sha256").hexdigest()


async def refuse_forgery(request: Request) -> None:
    """A dependency of the whole application, so that no route can forget it."""
    if request.method in _SAFE_METHODS:
        return

    # An LMS sends these, and they never read the cookie.
    if request.scope["path"] in (LTI_LOGIN, LTI_LAUNCH):
        return

    if is_api(request) and (browser_secret(request) is None or _sends_token(request)):
        return

    header = request.headers.get("x-csrf-token")
    if is_genuine(request, header or (await request.form()).get("csrf_token")):
        return

    # Another tab has signed out already, and the route will do nothing.
    if request.scope["path"] == SIGN_OUT and await run_in_threadpool(visitor, request) is None:
        return
    raise HTTPException(403, _FORGED if header or is_api(request) else _OUTDATED_FORM)


def visitor(request: Request) -> User | None:
    """The user whom the browser is signed in as."""
    secret = browser_secret(request)
    return site_of(request).accounts.signed_in_user(secret) if secret else None


def anyone(request: Request) -> User | None:
    """The user of the API token, or else of the cookie, if there is one."""
    # A request with a token has skipped the CSRF check, so its cookie must not count.
    if not _sends_token(request):
        return visitor(request)

    scheme, token = get_authorization_scheme_param(request.headers["authorization"])
    return site_of(request).accounts.api_token_user(token) if scheme.lower() == "bearer" else None


Anyone = Annotated[User | None, Depends(anyone)]


async def _caller(request: Request, user: Anyone, _for_the_schema: BearerToken) -> User:
    return required(request, user)


def required(request: Request, user: User | None) -> User:
    if user is not None:
        return user

    advice = "Sign in, or send an API token as 'Authorization: Bearer TOKEN'."
    refusal = "This API token is not valid." if _sends_token(request) else advice
    raise HTTPException(401, refusal, headers={"WWW-Authenticate": "Bearer"})


def _sends_token(request: Request) -> bool:
    return is_api(request) and request.headers.get("authorization", "").lower().startswith("bearer")


Caller = Annotated[User, Depends(_caller)]


def admin(user: Caller) -> User:
    if user.role != Role.ADMIN:
        raise HTTPException(403, "This page is for admins.")
    return user


Admin = Annotated[User, Depends(admin)]


async def _require_passwords(request: Request) -> None:
    if not site_of(request).sign_in.passwords:
        raise HTTPException(403, "This site has no passwords. Use single sign-on.")


WITH_PASSWORDS = [Depends(_require_passwords)]
"""The dependencies of a route that checks or sets a password."""


def _another_user(site: ThisSite, admin: Admin, user_id: Annotated[int, Path(ge=1, lt=2**31)]) -> User:
    """Admins cannot act on themselves here, so the last one cannot lock everyone out."""
    with site.database.transaction() as session:
        user = users.get(session, user_id)

    if user is None:
        raise HTTPException(404, "There is no such user.")
    if user.id == admin.id:
        raise HTTPException(403, "Only another admin can do this to your own account.")
    return user


AnotherUser = Annotated[User, Depends(_another_user)]
