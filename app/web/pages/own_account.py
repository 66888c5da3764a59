"""A user's own password, API tokens and name on leaderboards."""

from typing import Annotated

from fastapi import APIRouter, Form, Path, Request, Response
from fastapi.responses import RedirectResponse

from app.accounts import MAX_LABEL_LENGTH, MIN_PASSWORD_LENGTH, AccountError, api_token
from app.sso import identities
from app.web import login_limits
from app.web.form_secrets import EarlierSecrets, NewSecrets
from app.web.identity import WITH_PASSWORDS, Caller
from app.web.login_limits import HashingTurn, OwnGuess
from app.web.pages.accounts import signed_in
from app.web.rendering import render
from app.web.site import Site, ThisSite
from store import users
from store.users import User

Field = Annotated[str, Form()]

_TOKEN = "API token"

router = APIRouter()


@router.get("/account")
def account_page(
    request: Request, site: ThisSite, caller: Caller, secrets: EarlierSecrets, changed: bool = False
) -> Response:
    token = api_token(secrets.make(_TOKEN)) if secrets else None
    if token and site.accounts.api_token_user(token) == caller:
        return _page(request, site, caller, new_token=token)
    return _page(request, site, caller, password_changed=changed)


@router.post("/account/password", dependencies=WITH_PASSWORDS)
def change_password(
    request: Request,
    site: ThisSite,
    caller: Caller,
    guess: OwnGuess,
    _turn: HashingTurn,
    current: Field = "",
    new: Field = "",
) -> Response:
    try:
        with login_limits.counted_if_wrong(site, guess):
            site.accounts.confirm_password(caller, current)
        site.accounts.set_password(caller, new)
    except AccountError as error:
        return _page(request, site, caller, 422, password_error=str(error))
    return signed_in(request, site, caller, "/account?changed=true")


@router.post("/account/tokens")
def add_token(
    request: Request, site: ThisSite, caller: Caller, secrets: NewSecrets, label: Field = ""
) -> Response:
    try:
        site.accounts.new_api_token(caller, label, secrets.make(_TOKEN))
    except AccountError as error:
        return _page(request, site, caller, 422, token_error=str(error))
    return RedirectResponse(f"/account?receipt={secrets.receipt_id}", 303)


@router.post("/account/tokens/{token_id}/revoke")
def revoke_token(
    request: Request, site: ThisSite, caller: Caller, token_id: Annotated[int, Path(ge=1, lt=2**31)]
) -> Response:
    if not site.accounts.revoke_api_token(caller, token_id):
        return _page(request, site, caller, 404, token_gone=True)
    return RedirectResponse("/account", 303)


@router.post("/account/leaderboards")
def set_anonymous(site: ThisSite, caller: Caller, anonymous: Annotated[bool, Form()]) -> Response:
    with site.database.transaction() as session:
        users.set_anonymous(session, caller, anonymous)
    return RedirectResponse("/account#data", 303)


def _page(request: Request, site: Site, user: User, status: int = 200, **news: object) -> Response:
    with site.database.transaction() as session:
        is_anonymous = users.is_anonymous(session, user)
        own_identities = identities.of_user(session, user)
        has_password = users.password_hash(session, user) is not None

    return render(
        request,
        "accounts/own.html",
        status,
        tokens=site.accounts.api_tokens(user),
        is_anonymous=is_anonymous,
        identities=own_identities,
        has_password=has_password,
        min_password_length=MIN_PASSWORD_LENGTH,
        max_label_length=MAX_LABEL_LENGTH,
        **news,
    )
