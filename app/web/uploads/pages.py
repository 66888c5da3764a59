"""The list of uploaded problems, and each upload's findings."""

from typing import Annotated

import structlog
from fastapi import APIRouter, Form, HTTPException, Path, Request, Response, UploadFile
from fastapi.responses import RedirectResponse

from app.accounts import digest
from app.web.identity import Admin, Caller
from app.web.rendering import render
from app.web.site import Site, ThisSite
from app.web.stale_forms import Seen
from app.web.uploads import rules
from app.web.uploads.rules import OwnUpload, Staff, Uploader
from grader.problems import archive
from store import trust, uploads
from store.models import Role
from store.uploads import UploadDetail
from store.users import User

Text = Annotated[str, Form()]

log = structlog.get_logger()
router = APIRouter()


@router.get("/uploads")
def uploads_page(request: Request, site: ThisSite, user: Staff) -> Response:
    return _list(request, site, user)


@router.post("/uploads")
def upload(
    request: Request,
    site: ThisSite,
    uploader: Uploader,
    file: UploadFile,
    slug: Text = "",
    csrf_token: Text = "",
) -> Response:
    form_hash = digest(csrf_token) if csrf_token else None
    try:
        upload_id = rules.receive(site, uploader, file.file.read(), slug, file.filename or "", form_hash)
    except HTTPException as refusal:
        return _list(request, site, uploader, refusal.status_code, refusal.detail, slug=slug)
    return RedirectResponse(f"/uploads/{upload_id}", 303)


@router.get("/uploads/{upload_id}")
def upload_page(request: Request, site: ThisSite, user: Caller, upload: OwnUpload) -> Response:
    return _page(request, site, user, upload)


@router.post("/uploads/{upload_id}/publish")
def publish(site: ThisSite, upload: OwnUpload, uploader: Uploader, seen: Seen) -> Response:
    if not upload.is_live:
        seen.require(upload.live_id, "The live version")
        rules.publish(site, uploader, upload)
    return RedirectResponse(f"/uploads/{upload.id}", 303)


@router.post("/uploads/{upload_id}/withdraw")
def withdraw(site: ThisSite, user: Caller, upload: OwnUpload, seen: Seen) -> Response:
    # A button that only cancelled a verification must not take the problem off the site.
    if upload.is_live:
        seen.require(upload.is_live, "The live version")

    rules.withdraw(site, user, upload)
    return RedirectResponse(f"/uploads/{upload.id}", 303)


@router.post("/uploads/{upload_id}/owner")
def hand_over(
    request: Request, site: ThisSite, admin: Admin, upload: OwnUpload, seen: Seen, account: Text = ""
) -> Response:
    owner = site.accounts.find(account)
    if owner is None or not owner.is_staff:
        return _page(request, site, admin, upload, 422, "No instructor or admin has this name.", account)

    if owner.name != upload.owner:
        seen.require(upload.owner, "The owner")
        with site.database.transaction() as session:
            uploads.hand_over(session, upload.slug, owner)
    return RedirectResponse(f"/uploads/{upload.id}", 303)


@router.post("/admin/uploaders")
def add_uploader(request: Request, site: ThisSite, admin: Admin, account: Text = "") -> Response:
    user = site.accounts.find(account)
    if user is None or user.role is not Role.INSTRUCTOR:
        return _list(request, site, admin, 422, account=account, is_no_instructor=True)

    with site.database.transaction() as session:
        trust.set_trusted(session, user.id, True)
    log.info("trusted with uploads", user=user.name, admin=admin.name)
    return RedirectResponse("/uploads", 303)


@router.post("/admin/uploaders/{user_id}/remove")
def remove_uploader(site: ThisSite, _admin: Admin, user_id: Annotated[int, Path(ge=1, lt=2**31)]) -> Response:
    with site.database.transaction() as session:
        trust.set_trusted(session, user_id, False)
    return RedirectResponse("/uploads", 303)


def _list(
    request: Request, site: Site, user: User, status: int = 200, refusal: str = "", **typed: object
) -> Response:
    with site.database.transaction() as session:
        latest = uploads.latest(session, user)
        trusted = trust.trusted(session) if user.role is Role.ADMIN else {}

    return render(
        request,
        "uploads/list.html",
        status,
        uploads=latest,
        may_upload=rules.may_upload(site, user),
        faults=refusal.splitlines(),
        trusted=trusted,
        max_bytes=archive.MAX_ARCHIVE_BYTES,
        too_large=archive.TOO_LARGE,
        **typed,
    )


def _page(
    request: Request,
    site: Site,
    user: User,
    upload: UploadDetail,
    status: int = 200,
    refusal: str = "",
    account: str = "",
) -> Response:
    with site.database.transaction() as session:
        history = uploads.history(session, upload.slug, user)

    live = site.catalog.problems() if upload.is_live else ()
    return render(
        request,
        "uploads/upload.html",
        status,
        upload=upload,
        history=history,
        is_unlisted=any(problem.spec.unlisted for problem in live if problem.slug == upload.slug),
        may_upload=rules.may_upload(site, user),
        faults=refusal.splitlines(),
        account=account,
    )
