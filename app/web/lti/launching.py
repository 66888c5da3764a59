"""What an LMS sends a browser to, often inside a frame.

These requests come from another site, so they have no CSRF token and none of our cookies. They sign nobody
in, and their pages show nothing of an account and act on none. So these pages, and no others, may be framed.
"""

from collections.abc import Mapping
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from app.lti import connections, deep_links, enrolment, messages, platforms
from app.lti.messages import Launch
from app.lti.platforms import Platform
from app.sso import arrivals
from app.sso.arrivals import Arrival
from app.sso.errors import SignInError
from app.sso.fields import one_line
from app.web.courses.pages.forms import Sent
from app.web.identity import LTI_LAUNCH, LTI_LOGIN
from app.web.rendering import render_fragment
from app.web.site import Site, ThisSite
from app.web.visits import OutsideTurn, Visit, go_to_arrival
from store.course_tables import CourseRole

KEYS = "/lti/keys"
CHOOSE = "/lti/choose"

_LOGIN_PARAMETERS = ("iss", "client_id", "login_hint", "lti_message_hint", "target_link_uri")
_FRAMED_POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; font-src 'self'; base-uri 'none'"

router = APIRouter()


@router.get(KEYS)
def public_keys(site: ThisSite) -> dict[str, object]:
    with site.database.transaction() as session:
        return {"keys": [platform.public_key for platform in platforms.registered(session)]}


@router.post(LTI_LOGIN)
def post_login(form: Sent) -> Response:
    """A GET brings the cookie that an earlier launch, still open in another tab, depends on."""
    return RedirectResponse(_login_address(form), 303)


@router.get(LTI_LOGIN)
def login(request: Request, site: ThisSite, visit: Visit) -> Response:
    asked = request.query_params
    try:
        with site.database.transaction() as session:
            platform = messages.named_in(asked, platforms.registered(session))
    except SignInError as error:
        return _refusal(error)

    # An LMS takes a deep link only from its own frame. Anything else needs a window, where cookies work.
    is_framed = request.headers.get("sec-fetch-dest") in ("iframe", "frame")
    if is_framed and not asked.get("target_link_uri", "").endswith(CHOOSE):
        return _framed("new_window", address=_login_address(asked))
    return visit.leave_for(messages.request_for_launch(platform, asked, _launch_url(request), visit.secret))


@router.post(LTI_LAUNCH)
def launch(request: Request, site: ThisSite, form: Sent, _turn: OutsideTurn) -> Response:
    state = one_line(form.get("state"))
    try:
        with site.database.transaction() as session:
            platform = messages.asked_with(state, platforms.registered(session))
        if "error" in form:
            raise SignInError(
                f"{platform.name} refused ({one_line(form['error'], 40)}). Open the link again."
            )

        message = messages.verified(platform, form.get("id_token", ""))
        if not message.asks_for_a_link:
            return go_to_arrival(_admit(site, platform, message, state))

        with site.database.transaction() as session:
            arrivals.spend_nonce(session, message.nonce, message.valid_until)
            return _framed("choose", offer=deep_links.offer(session, platform, message, _launch_url(request)))
    except SignInError as error:
        return _refusal(error)


def _admit(site: Site, platform: Platform, message: Launch, state: str) -> str:
    """Returns the arrival's ticket. Nobody gets an account here who could do nothing with it."""
    person = message.person(platform)
    with site.database.transaction() as session:
        arrivals.spend_nonce(session, message.nonce, message.valid_until)

        course_id = connections.course_of(session, message)
        if message.role is None:
            raise SignInError("This is for the course's learners, assistants and instructors.")
        if course_id is None and message.role is not CourseRole.INSTRUCTOR:
            raise SignInError("This course is not ready yet. An instructor must open this link first.")
        if course_id and message.role is CourseRole.LEARNER:
            enrolment.recognise(session, course_id, [person])

        said = message.model_dump(mode="json", by_alias=True)
        return arrivals.add(session, Arrival(person=person, state=state, nonce=message.nonce, launch=said))


def _login_address(asked: Mapping[str, str]) -> str:
    known = {name: asked[name] for name in _LOGIN_PARAMETERS if name in asked}
    return f"{LTI_LOGIN}?{urlencode(known, errors='replace')}"


def _launch_url(request: Request) -> str:
    return str(request.base_url).rstrip("/") + LTI_LAUNCH


def _refusal(error: SignInError) -> Response:
    """The usual page would give the browser a new cookie, and so sign it out."""
    response = _framed("refusal", message=str(error))
    response.status_code = error.status
    return response


def _framed(template: str, **values: object) -> Response:
    response = render_fragment(f"lti/{template}.html", **values)
    response.headers["Content-Security-Policy"] = _FRAMED_POLICY
    return response
