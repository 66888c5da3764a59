"""Who may do what with an upload, for the pages and the API alike."""

from typing import Annotated

import structlog
from fastapi import Depends, HTTPException, Path

from app.courses import listing
from app.web.identity import Caller
from app.web.site import Site, ThisSite
from grader.problems import ProblemError
from grader.problems.archive import ArchiveError, read_zip
from store import shelf, trust, uploads
from store.models import Role
from store.upload_tables import UploadStatus
from store.uploads import Upload, UploadDetail
from store.users import User

log = structlog.get_logger()


def may_upload(site: Site, user: User) -> bool:
    with site.database.transaction() as session:
        return trust.may_upload(session, user.id)


def _staff(user: Caller) -> User:
    if not user.is_staff:
        raise HTTPException(403, "Uploads are for instructors and admins.")
    return user


Staff = Annotated[User, Depends(_staff)]


def _uploader(site: ThisSite, user: Caller) -> User:
    if not may_upload(site, user):
        raise HTTPException(
            403, "Only admins, and instructors whom an admin has trusted, may upload problems."
        )
    return user


Uploader = Annotated[User, Depends(_uploader)]


def found(site: ThisSite, user: Caller, upload_id: Annotated[int, Path(ge=1, lt=2**31)]) -> UploadDetail:
    with site.database.transaction() as session:
        upload = uploads.find(session, upload_id, user)

    if upload is None:
        raise HTTPException(404, "You have no upload with this id.")
    return upload


OwnUpload = Annotated[UploadDetail, Depends(found)]


def receive(
    site: Site, uploader: User, data: bytes, slug: str, file_name: str = "", form_hash: str | None = None
) -> int:
    """Queue a zip for verification, and return the upload's id. What needs no worker is refused at once."""
    try:
        package = read_zip(data, slug.strip(), file_name)
        _refuse_if_installed(site, package.slug)
        problem = shelf.unpack(package)
    except ArchiveError as error:
        raise HTTPException(422, str(error)) from None
    except ProblemError as error:
        raise HTTPException(422, "\n".join(error.faults)) from None

    try:
        with site.database.transaction() as session:
            upload_id = uploads.add(session, uploader, package, problem, form_hash)
    except uploads.SlugTakenError:
        message = (
            f"{package.slug} is someone else's problem. Give yours another name, or ask an admin for it."
        )
        raise HTTPException(403, message) from None

    log.info("uploaded", upload=upload_id, problem=package.slug, digest=package.digest, user=uploader.name)
    return upload_id


def publish(site: Site, uploader: User, upload: Upload) -> None:
    if upload.status is not UploadStatus.PASSED:
        raise HTTPException(409, "Only an upload that has passed its verification can be made live.")

    _refuse_if_installed(site, upload.slug)
    with site.database.transaction() as session:
        uploads.publish(session, upload)
    log.info("made an upload live", upload=upload.id, problem=upload.slug, user=uploader.name)


def withdraw(site: Site, user: User, upload: Upload) -> None:
    """Withdrawing it again changes nothing."""
    if upload.status is UploadStatus.PASSED and upload.live_id not in (None, upload.id):
        raise HTTPException(409, "Another upload of this problem is live now, so nothing was withdrawn.")

    with site.database.transaction() as session:
        if (
            upload.is_live
            and user.role is not Role.ADMIN
            and listing.earns_elsewhere(session, user, upload.slug)
        ):
            raise HTTPException(
                409,
                "It still earns points in a course that you do not teach, so only an admin can withdraw it.",
            )
        uploads.withdraw(session, upload)
    log.info("withdrew an upload", upload=upload.id, problem=upload.slug, user=user.name)


def _refuse_if_installed(site: Site, slug: str) -> None:
    """An upload never takes the place of a folder, even of one that is broken for now."""
    if site.catalog.is_folder(slug):
        raise HTTPException(403, f"{slug} is built in, or installed as a folder. Give yours another name.")
