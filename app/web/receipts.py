"""A form takes effect once, however often it is sent.

Each page has a CSRF token of its own, so two requests with the same address and body are one form sent twice.
The first takes out a receipt, and ends in a redirect, which the receipt keeps. Any later one waits for that
redirect and gets it too. A refused form has changed nothing, so it leaves no receipt and can be sent again.

The database is not trusted with secrets, so a receipt holds only the request's hash, a salt and the redirect.
`app.web.form_secrets` shows how a page gets at a token or a link all the same.
"""

import asyncio
import hmac
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import parse_qs

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.accounts import derived_secret, digest, new_secret
from app.web import identity, login_limits
from app.web.site import site_of
from store import receipts
from store.receipts import Receipt

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.1
_UNANSWERED = "This form was sent before, and has had no answer yet. Check whether it took effect."

Found = TypeVar("Found")


def act_once_on_forms(app: FastAPI) -> None:
    """Inside the error handlers, so that they answer for too large a body or a database that is down."""
    app.router.middleware_stack = _ActOnce(app.router.middleware_stack)


def next_browser_secret(request: Request) -> str:
    """For a form that signs in. It is derived from the whole request, which has the password."""
    return str(request.scope.get("next_browser_secret") or new_secret())


@dataclass(frozen=True)
class _Form:
    request: Request
    body: bytes = field(repr=False)
    fingerprint: str = field(repr=False)

    @property
    def receipt_id(self) -> str:
        return digest(self.fingerprint)

    def next_browser_secret(self, receipt: Receipt) -> str:
        return derived_secret(self.fingerprint, receipt.salt)

    async def query(self, function: Callable[..., Found], *arguments: str) -> Found:
        def in_transaction() -> Found:
            with site_of(self.request).database.transaction() as session:
                return function(session, self.receipt_id, *arguments)

        return await run_in_threadpool(in_transaction)


class _ActOnce:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _is_form(request := Request(scope, receive)):
            await self._app(scope, receive, send)
            return

        body = await request.body()
        form = _Form(request, body, digest(repr((scope["path"], scope["query_string"], body))))
        token = parse_qs(body.decode("latin-1")).get("csrf_token", [""])[-1]

        if identity.is_genuine(request, token):
            await self._act_or_repeat(form, send)
        elif receipt := await _own_sign_in(form):
            await _repeat(form, receipt, send)
        else:
            await self._app(scope, _replaying(form), send)

    async def _act_or_repeat(self, form: _Form, send: Send) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            earlier = await form.query(receipts.find)
            if earlier and earlier.location:
                return await _repeat(form, earlier, send)
            if earlier is None and (receipt := await form.query(receipts.add)):
                return await self._act(form, receipt, send)
            await asyncio.sleep(_POLL_SECONDS)
        raise HTTPException(409, _UNANSWERED)

    async def _act(self, form: _Form, receipt: Receipt, send: Send) -> None:
        scope = form.request.scope
        scope.update(receipt=receipt, next_browser_secret=form.next_browser_secret(receipt))
        is_settled = False

        async def settle_and_send(message: Message) -> None:
            nonlocal is_settled
            if message["type"] == "http.response.start":
                is_settled = True
                location = Headers(raw=message["headers"]).get("location")
                # Whoever is sent to sign in has been refused.
                if location and not location.startswith("/sign-in?"):
                    await form.query(receipts.complete, location)
                else:
                    await form.query(receipts.remove)
            await send(message)

        try:
            await self._app(scope, _replaying(form), settle_and_send)
        finally:
            if not is_settled:
                await form.query(receipts.remove)


def _is_form(request: Request) -> bool:
    """A roster is only previewed, a problem's upload knows its own form, and signing out is harmless."""
    return (
        request.method == "POST"
        and request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
        and not identity.is_api(request)
        and request.scope["path"] != identity.SIGN_OUT
    )


async def _own_sign_in(form: _Form) -> Receipt | None:
    """A second click may carry the cookie of the first's answer, which its CSRF token does not fit."""
    receipt = await form.query(receipts.find)
    secret = identity.browser_secret(form.request) or ""
    if receipt and receipt.location and secret.isascii():
        return receipt if hmac.compare_digest(secret, form.next_browser_secret(receipt)) else None
    return None


async def _repeat(form: _Form, receipt: Receipt, send: Send) -> None:
    """The browser may have dropped the first answer, with its cookies."""
    request, site, secret = form.request, site_of(form.request), form.next_browser_secret(receipt)

    def answer() -> Response:
        response = RedirectResponse(receipt.location or "/", 303)
        if user := site.accounts.signed_in_user(secret):
            identity.set_browser_secret(request, response, secret)
            login_limits.give_pass(request, response, site, user)
        return response

    response = await run_in_threadpool(answer)
    await response(request.scope, request.receive, send)


def _replaying(form: _Form) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": form.body}]

    async def receive() -> Message:
        return unread.pop() if unread else await form.request.receive()

    return receive
