"""Uploaded problems, as their owners see them. `store.verifications` is the workers' side.

A slug belongs to whoever first uploaded to it. It has at most one upload that is live, and one that waits for
its verification. Whatever its owner does next cancels the one that waits, so the last word always stands.
"""

from datetime import datetime
from typing import Any

from pydantic import Field
from sqlalchemy import ColumnElement, Row, Select, false, func, select, true, update
from sqlalchemy.orm import Session, aliased

from grader.frozen import Frozen
from grader.problems import Problem
from grader.problems.archive import Package
from store.models import Role, UserRow
from store.upload_tables import UploadedProblemRow, UploadFinding, UploadRow, UploadStatus
from store.upsert import upsert
from store.users import User

IS_UNFINISHED = UploadRow.status.in_((UploadStatus.QUEUED, UploadStatus.VERIFYING))


class SlugTakenError(Exception):
    """It is another's."""


class Upload(Frozen):
    id: int
    slug: str
    title: str
    version: str
    status: UploadStatus
    is_live: bool = Field(description="Whether this is the upload that the site serves under its slug.")
    live_id: int | None = Field(description="The one that is.")
    owner: str | None
    uploader: str | None
    created_at: datetime


class UploadDetail(Upload):
    device: str | None = Field(description="On which it is verified.")
    findings: tuple[UploadFinding, ...] = Field(description="While it is verified, those so far.")
    platform_failed: bool = Field(description="Whether the last attempt failed for a fault of the platform.")


def add(
    session: Session, uploader: User, package: Package, problem: Problem, form_hash: str | None = None
) -> int:
    """Returns its id. Files that are live or waiting already, or a form sent again, make no new upload."""
    upsert(session, UploadedProblemRow, {"slug": package.slug}, {"owner_id": uploader.id}, only_if=false())
    if not _change(session, package.slug, _is_managed_by(uploader), owner_id=UploadedProblemRow.owner_id):
        raise SlugTakenError

    of_slug = select(UploadRow.id).where(UploadRow.slug == package.slug)
    is_last = UploadRow.id == of_slug.order_by(-UploadRow.id).limit(1).correlate(None).scalar_subquery()
    stands = is_last & (IS_UNFINISHED | UploadRow.id.in_(select(UploadedProblemRow.live_id)))
    is_resent = UploadRow.form_hash == form_hash if form_hash else false()
    if earlier := session.scalar(of_slug.where(UploadRow.digest == package.digest, stands | is_resent)):
        return earlier

    cancel(session, UploadRow.slug == package.slug)
    row = UploadRow(
        slug=package.slug,
        version=problem.version,
        title=problem.spec.title.replace("\0", ""),
        digest=package.digest,
        uploader_id=uploader.id,
        form_hash=form_hash,
        status=UploadStatus.QUEUED,
        archive=package.zipped(),
    )
    session.add(row)
    session.flush()
    return row.id


def publish(session: Session, upload: Upload) -> None:
    """Make an upload that has passed the live one."""
    _change(session, upload.slug, true(), live_id=upload.id)
    cancel(session, UploadRow.slug == upload.slug)


def withdraw(session: Session, upload: Upload) -> None:
    """Cancel one that waits. If it is live, the problem leaves the site, and what waits is cancelled."""
    lock(session, upload.slug)
    was_live = _change(session, upload.slug, UploadedProblemRow.live_id == upload.id, live_id=None)
    cancel(session, UploadRow.slug == upload.slug if was_live else UploadRow.id == upload.id)


def hand_over(session: Session, slug: str, owner: User) -> None:
    _change(session, slug, true(), owner_id=owner.id)


def lock(session: Session, slug: str) -> None:
    """Whoever changes both a problem and its uploads takes this first."""
    _change(session, slug, true(), owner_id=UploadedProblemRow.owner_id)


def cancel(session: Session, which: ColumnElement[bool]) -> None:
    """A worker that is verifying one loses its lease."""
    cancelled = update(UploadRow).where(which, IS_UNFINISHED)
    session.execute(cancelled.values(status=UploadStatus.CANCELLED, lease=None, archive=None))


def find(session: Session, upload_id: int, reader: User) -> UploadDetail | None:
    """None also if the reader is neither the problem's owner nor an admin."""
    query = _managed_by(reader).add_columns(UploadRow.report).where(UploadRow.id == upload_id)
    if (row := session.execute(query).one_or_none()) is None:
        return None

    return UploadDetail(**vars(_upload(row)), **vars(row.report))


def latest(session: Session, reader: User) -> list[Upload]:
    """The last upload of each problem that the reader manages, by slug."""
    last = select(func.max(UploadRow.id)).group_by(UploadRow.slug).correlate(None)
    query = _managed_by(reader).where(UploadRow.id.in_(last)).order_by(UploadRow.slug)
    return list(map(_upload, session.execute(query)))


def history(session: Session, slug: str, reader: User) -> list[Upload]:
    """The newest first."""
    query = _managed_by(reader).where(UploadRow.slug == slug).order_by(-UploadRow.id)
    return list(map(_upload, session.execute(query)))


def archive(session: Session, upload_id: int) -> bytes | None:
    return session.scalar(select(UploadRow.archive).where(UploadRow.id == upload_id))


def _is_managed_by(user: User) -> ColumnElement[bool]:
    if user.role is Role.ADMIN:
        return true()
    return UploadedProblemRow.owner_id == user.id if user.is_staff else false()


def _change(session: Session, slug: str, only_if: ColumnElement[bool], **values: object) -> bool:
    changed = update(UploadedProblemRow).where(UploadedProblemRow.slug == slug, only_if).values(values)
    return session.scalar(changed.returning(UploadedProblemRow.slug)) is not None


def _managed_by(reader: User) -> Select[*tuple[Any, ...]]:
    owner, uploader = aliased(UserRow), aliased(UserRow)
    return (
        select(
            UploadRow, UploadedProblemRow.live_id, owner.name.label("owner"), uploader.name.label("uploader")
        )
        .join_from(UploadRow, UploadedProblemRow)
        .outerjoin(owner, owner.id == UploadedProblemRow.owner_id)
        .outerjoin(uploader, uploader.id == UploadRow.uploader_id)
        .where(_is_managed_by(reader))
    )


def _upload(found: Row[*tuple[Any, ...]]) -> Upload:
    row = found.UploadRow
    return Upload(
        id=row.id,
        slug=row.slug,
        title=row.title,
        version=row.version,
        status=row.status,
        is_live=row.id == found.live_id,
        live_id=found.live_id,
        owner=found.owner,
        uploader=found.uploader,
        created_at=row.created_at,
    )
