"""Every refusal is one message: `{"detail": ...}` from the API, and a page for a browser."""

import json
import math
import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, RedirectResponse
from sqlalchemy.exc import OperationalError, SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException

from app.courses.errors import CourseError, StaleError
from app.sso.errors import SignInError
from app.web.identity import is_api
from app.web.rendering import render
from grader.problems.custom_inputs import InputError
from store.attempts import TooManyError
from store.room import is_disk_full
from store.users import SuspendedError

_MAX_FAULTS = 5

log = structlog.get_logger()


def add_error_handlers(app: FastAPI) -> None:
    app.exception_handler(HTTPException)(_refused)
    app.exception_handler(RequestValidationError)(_malformed)
    app.exception_handler(CourseError)(_not_possible)
    app.exception_handler(InputError)(_bad_input)
    app.exception_handler(SignInError)(_not_signed_in)
    app.exception_handler(SuspendedError)(_suspended)
    app.exception_handler(TooManyError)(_too_many_attempts)
    app.exception_handler(OperationalError)(_database_down)
    app.exception_handler(PoolTimeoutError)(_database_down)


def _refused(request: Request, error: HTTPException) -> Response:
    if isinstance(error.__cause__, RecursionError):
        return _respond(request, 422, "The body's JSON is nested too deeply.")
    if error.status_code == HTTPStatus.UNAUTHORIZED and not is_api(request):
        wanted = request.url.path if request.method == "GET" else "/"
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", HTTPStatus.SEE_OTHER)
    return _respond(request, error.status_code, error.detail, error.headers)


def _malformed(request: Request, error: RequestValidationError) -> Response:
    return _respond(request, 422, " ".join(map(_describe, error.errors()[:_MAX_FAULTS])))


def _not_possible(request: Request, error: CourseError) -> Response:
    status = 409 if isinstance(error, StaleError) else 422
    if is_api(request):
        return _respond(request, status, str(error))

    course = re.match(r"/courses/\d+", request.url.path)
    page = {"title": "That could not be done", "message": str(error), "back": course and course[0]}
    return render(request, "error.html", status, code=status, **page)


def _bad_input(_request: Request, error: InputError) -> Response:
    return _json({"detail": str(error), "argument": error.argument}, 422)


def _not_signed_in(request: Request, error: SignInError) -> Response:
    return _respond(request, error.status, str(error))


def _suspended(request: Request, _error: SuspendedError) -> Response:
    return _respond(request, 403, "This account is suspended. Ask an admin of this site.")


def _too_many_attempts(request: Request, error: TooManyError) -> Response:
    seconds = math.ceil(error.wait.total_seconds())
    message = f"There have been too many attempts. Try again in {math.ceil(seconds / 60)} min."
    return _respond(request, 429, message, {"Retry-After": str(seconds)})


def _database_down(request: Request, error: SQLAlchemyError) -> Response:
    if is_disk_full(error):
        log.error("the database's disk is full", error=str(error))
        message = "The server's disk is full, so this was not saved. Tell an admin, and try again later."
    else:
        log.error("could not reach the database", error=str(error))
        message = "The database is not available. Try again in a moment."

    # A page needs the database to be drawn.
    wait = {"Retry-After": "2"}
    return _respond(request, 503, message, wait) if is_api(request) else PlainTextResponse(message, 503, wait)


def _describe(fault: Mapping[str, Any]) -> str:
    """Name the field, but never repeat its value, which may be huge."""
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON: {fault['ctx']['error']} (character {fault['loc'][-1]})."
    if isinstance(fault.get("input"), bytes):
        return "Send the body as JSON, with 'Content-Type: application/json'."

    field = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
    return f"{field[:100]}: {fault['msg']}."


def _respond(
    request: Request, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    if is_api(request):
        return _json({"detail": message}, status, headers)

    response = render(
        request, "error.html", status, code=status, title=HTTPStatus(status).phrase, message=message
    )
    response.headers.update(headers or {})
    return response


def _json(body: Mapping[str, object], status: int, headers: Mapping[str, str] | None = None) -> Response:
    # json.dumps escapes a lone surrogate, on which JSONResponse would fail.
    return Response(json.dumps(body), status, headers, media_type="application/json")
