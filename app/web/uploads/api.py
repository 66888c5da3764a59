"""Uploads in the REST API."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from app.web.identity import Caller
from app.web.schemas import refusals
from app.web.site import ThisSite
from app.web.uploads import rules
from app.web.uploads.rules import OwnUpload, Staff, Uploader
from store import uploads
from store.upload_tables import UploadStatus
from store.uploads import Upload, UploadDetail

_ZIP = {"content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}}}

router = APIRouter()


async def _body(request: Request, _uploader: Uploader) -> bytes:
    return await request.body()


@router.post(
    "/api/v1/uploads",
    status_code=202,
    responses=refusals(401, 403, 413, 422),
    openapi_extra={"requestBody": {"required": True, **_ZIP}},
)
def upload_problem(
    site: ThisSite,
    uploader: Uploader,
    data: Annotated[bytes, Depends(_body)],
    response: Response,
    slug: Annotated[str, Query(description="By default, the name of the folder in the zip.")] = "",
) -> UploadDetail:
    """Have a worker verify a zip of a problem's folder. If it passes, it becomes the live version."""
    upload_id = rules.receive(site, uploader, data, slug)
    response.headers["Location"] = f"/api/v1/uploads/{upload_id}"
    return rules.found(site, uploader, upload_id)


@router.get("/api/v1/uploads", responses=refusals(401, 403))
def list_uploads(site: ThisSite, user: Staff) -> list[Upload]:
    """The last upload of each of your problems. Admins get everyone's."""
    with site.database.transaction() as session:
        return uploads.latest(session, user)


@router.get("/api/v1/uploads/{upload_id}", responses=refusals(401, 404, 422))
def get_upload(upload: OwnUpload) -> UploadDetail:
    return upload


@router.get("/api/v1/uploads/{upload_id}/history", responses=refusals(401, 404, 422))
def list_upload_history(site: ThisSite, user: Caller, upload: OwnUpload) -> list[Upload]:
    """All uploads of the same problem, the newest first."""
    with site.database.transaction() as session:
        return uploads.history(session, upload.slug, user)


@router.get(
    "/api/v1/uploads/{upload_id}/zip",
    response_class=Response,
    responses={200: _ZIP} | refusals(401, 404, 422),
)
def download_upload(site: ThisSite, upload: OwnUpload) -> Response:
    with site.database.transaction() as session:
        archive = uploads.archive(session, upload.id) if upload.status is UploadStatus.PASSED else None

    if archive is None:
        raise HTTPException(404, "Only an upload that has passed its verification can be downloaded.")
    headers = {"Content-Disposition": f'attachment; filename="{upload.slug}.zip"'}
    return Response(archive, headers=headers, media_type="application/zip")


@router.post("/api/v1/uploads/{upload_id}/publish", responses=refusals(401, 403, 404, 409, 422))
def publish_upload(site: ThisSite, upload: OwnUpload, uploader: Uploader) -> UploadDetail:
    """Make an earlier upload the live one again."""
    rules.publish(site, uploader, upload)
    return rules.found(site, uploader, upload.id)


@router.post("/api/v1/uploads/{upload_id}/withdraw", responses=refusals(401, 403, 404, 409, 422))
def withdraw_upload(site: ThisSite, user: Caller, upload: OwnUpload) -> UploadDetail:
    """Cancel its verification or, if it is live, take the problem off the site."""
    rules.withdraw(site, user, upload)
    return rules.found(site, user, upload.id)
