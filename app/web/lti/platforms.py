"""An admin's pages for registering an LMS."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from app.courses.errors import CourseError
from app.lti import platforms
from app.lti.platforms import Platform, Registration
from app.web.courses.access import Id
from app.web.courses.pages.forms import Fields, Sent, reasons
from app.web.identity import LTI_LAUNCH, LTI_LOGIN, Admin
from app.web.lti.launching import CHOOSE, KEYS
from app.web.rendering import render
from app.web.site import Site, ThisSite
from app.web.stale_forms import Seen

_LIST = "/admin/lms"
_ONE = _LIST + "/{platform_id}"
_LABELS = {
    "name": "Name",
    "issuer": "Issuer",
    "client_id": "Client ID",
    "deployment_ids": "Deployment IDs",
    "login_url": "Authentication request URL",
    "token_url": "Access token URL",
    "keys_url": "Public key set URL",
    "audience": "Audience",
}
_OWN_ADDRESSES = {
    "Tool URL, and redirection URI": LTI_LAUNCH,
    "Login initiation URL": LTI_LOGIN,
    "Deep linking URL": CHOOSE,
    "Public key set URL": KEYS,
}

router = APIRouter()


def _platform(site: ThisSite, _admin: Admin, platform_id: Id) -> Platform:
    with site.database.transaction() as session:
        platform = platforms.get(session, platform_id)
    if platform is None:
        raise HTTPException(404, "There is no such LMS.")
    return platform


ItsPlatform = Annotated[Platform, Depends(_platform)]


@router.get(_LIST)
def platforms_page(request: Request, site: ThisSite, _admin: Admin) -> Response:
    return _page(request, site, None, Fields(makes_instructors="on"))


@router.post(_LIST)
def register_platform(request: Request, site: ThisSite, _admin: Admin, form: Sent) -> Response:
    return _save(request, site, None, form)


@router.get(_ONE)
def platform_page(request: Request, site: ThisSite, platform: ItsPlatform) -> Response:
    ticked = {"makes_instructors": "on"} if platform.makes_instructors else {}
    return _page(request, site, platform, Fields(platform.model_dump(include=set(_LABELS)) | ticked))


@router.post(_ONE)
def change_platform(
    request: Request, site: ThisSite, platform: ItsPlatform, form: Sent, seen: Seen
) -> Response:
    if seen.differs_from(_state(platform)):
        stale = "This LMS has been changed since you opened the page. Save again to replace those changes."
        return _page(request, site, platform, form, [stale])
    return _save(request, site, platform, form)


@router.post(_ONE + "/remove")
def remove_platform(site: ThisSite, platform: ItsPlatform) -> Response:
    with site.database.transaction() as session:
        platforms.remove(session, platform)
    return RedirectResponse(_LIST, 303)


def _save(request: Request, site: Site, old: Platform | None, form: Fields) -> Response:
    typed = {name: form.get(name, "").strip() for name in _LABELS}
    try:
        registration = Registration(**typed, makes_instructors="makes_instructors" in form)
        key = old.private_key if old and "new_key" not in form else platforms.new_key()
        with site.database.transaction() as session:
            platforms.save(session, registration, key, old)
            if old and "has_moved" in form:
                platforms.move_identities(session, old, registration.issuer)
    except (CourseError, ValidationError) as error:
        return _page(
            request, site, old, form, reasons(error, {(name,): text for name, text in _LABELS.items()})
        )
    return RedirectResponse(f"{_LIST}?done=saved", 303)


def _state(platform: Platform) -> object:
    return platform, platform.key.kid


def _page(
    request: Request, site: Site, platform: Platform | None, form: Fields, faults: Sequence[str] = ()
) -> Response:
    with site.database.transaction() as session:
        registered = platforms.registered(session)

    base_url = str(request.base_url).rstrip("/")
    return render(
        request,
        "lti/platforms.html",
        422 if faults else 200,
        platform=platform,
        state=_state(platform) if platform else None,
        registered=registered,
        own_addresses={label: base_url + path for label, path in _OWN_ADDRESSES.items()},
        labels=_LABELS,
        form=form,
        faults=faults,
        done=request.query_params.get("done"),
    )
