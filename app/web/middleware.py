"""What holds for every request and every response."""

import secrets

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.schemas import MAX_BATCH_BYTES
from grader.problems import archive
from grader.source import MAX_SOURCE_BYTES

# JSON spells a byte of source in six at most.
MAX_BODY_BYTES = 8 * MAX_SOURCE_BYTES
_SOURCE_LIMIT = f"The limit for a source is {MAX_SOURCE_BYTES // 1024} KB."

# The nonce is for the one style element that CodeMirror adds to a page.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{style_nonce}'; img-src 'self'; "
    "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_SECURITY_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        style_nonce = scope["style_nonce"] = secrets.token_urlsafe(16)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_SECURITY_HEADERS)
                headers.setdefault("Content-Security-Policy", _POLICY.format(style_nonce=style_nonce))
                headers.setdefault("Cache-Control", "no-cache" if "etag" in headers else "no-store")
            await send(message)

        await self._app(scope, receive, send_with_headers)


class BodyLimit:
    """Refuses a large body by its declared length, or else as soon as too much has come.

    Starlette's own limit answers in plain text and does not say what the limit is.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        declared = int(Headers(scope=scope).get("content-length", 0))
        limit, advice = _limit_for(scope["path"])
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            _refuse_if_too_large(declared, limit, advice)
            message = await receive()
            received += len(message.get("body", b""))
            _refuse_if_too_large(received, limit, advice)
            return message

        await self._app(scope, receive_within_limit, send)


def _limit_for(path: str) -> tuple[int, str]:
    if path == "/api/v1/batches":
        return MAX_BATCH_BYTES, "Send several smaller batches."
    return MAX_BODY_BYTES, archive.TOO_LARGE if path.endswith("/uploads") else _SOURCE_LIMIT


def _refuse_if_too_large(size: int, limit: int, advice: str) -> None:
    if size > limit:
        raise HTTPException(413, f"The request is larger than {limit // 1024**2} MB. {advice}")
