"""The queue of uploads: queued -> verifying, under a lease as in `store.queue` -> passed or failed."""

import secrets
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from store import trust, uploads
from store.clock import shared_now
from store.queue import LEASE, MAX_ATTEMPTS
from store.upload_tables import Report, UploadedProblemRow, UploadFinding, UploadRow, UploadStatus

RETRY_PAUSE = timedelta(minutes=1)

_LOST = UploadFinding(level="fault", place="", detail=f"Its worker was lost {MAX_ATTEMPTS} times.")


class Claim(NamedTuple):
    upload_id: int
    slug: str
    lease: str
    attempt: int


def waiting(session: Session) -> list[int]:
    """The oldest first. What a dead worker held waits again."""
    return list(session.scalars(select(UploadRow.id).where(_is_free(session)).order_by(UploadRow.id)))


def claim(session: Session, upload_id: int) -> Claim | None:
    """None if it has another worker, has had its last attempt, or comes from someone no longer trusted."""
    uploads.cancel(session, (UploadRow.id == upload_id) & ~_is_trusted())

    lease = secrets.token_hex(16)
    claimed = update(UploadRow).where(UploadRow.id == upload_id, _is_free(session))
    claimed = claimed.values(
        status=UploadStatus.VERIFYING,
        attempts=UploadRow.attempts + 1,
        lease=lease,
        lease_expires_at=shared_now(session) + LEASE,
    )
    if (row := session.execute(claimed.returning(UploadRow.slug, UploadRow.attempts)).one_or_none()) is None:
        return None

    held = Claim(upload_id, row.slug, lease, row.attempts)
    if row.attempts > MAX_ATTEMPTS:
        report = Report(findings=(_LOST,), platform_failed=True)
        _end(session, held, UploadStatus.FAILED, report=report, archive=None)
        return None
    return held


def renew(session: Session, held: Claim, report: Report) -> bool:
    """Extend the lease, and store the findings so far. False if the lease is lost."""
    uploads.cancel(session, _held_by(held) & ~_is_trusted())
    renewed = update(UploadRow).where(_held_by(held))
    renewed = renewed.values(lease_expires_at=shared_now(session) + LEASE, report=report)
    return session.scalar(renewed.returning(UploadRow.id)) is not None


def finish(session: Session, held: Claim, report: Report) -> None:
    """With no fault, the upload becomes the live one. Nothing happens if the lease is lost."""
    uploads.lock(session, held.slug)
    if not renew(session, held, report):
        return

    if report.platform_failed and held.attempt < MAX_ATTEMPTS:
        # The lease stays for the pause, so that no worker takes it before.
        pause = {"status": UploadStatus.QUEUED, "lease_expires_at": shared_now(session) + RETRY_PAUSE}
        session.execute(update(UploadRow).where(_held_by(held)).values(pause))
    elif any(finding.level == "fault" for finding in report.findings):
        _end(session, held, UploadStatus.FAILED, archive=None)
    else:
        _end(session, held, UploadStatus.PASSED)
        session.execute(update(UploadedProblemRow).filter_by(slug=held.slug).values(live_id=held.upload_id))


def release(session: Session, held: Claim) -> None:
    """Hand it back because its worker was told to stop. The attempt does not count."""
    _end(session, held, UploadStatus.QUEUED, attempts=UploadRow.attempts - 1, report=Report())


def _is_free(session: Session) -> ColumnElement[bool]:
    return uploads.IS_UNFINISHED & (
        UploadRow.lease.is_(None) | (UploadRow.lease_expires_at <= shared_now(session))
    )


def _is_trusted() -> ColumnElement[bool]:
    return func.coalesce(UploadRow.uploader_id, 0).in_(trust.uploaders())


def _held_by(held: Claim) -> ColumnElement[bool]:
    return (UploadRow.id == held.upload_id) & (UploadRow.lease == held.lease)


def _end(session: Session, held: Claim, status: UploadStatus, **values: object) -> None:
    session.execute(update(UploadRow).where(_held_by(held)).values(status=status, lease=None, **values))
