"""The tables of uploaded problems. A change here needs a migration in store/migrations/versions."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field
from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from grader.frozen import Frozen
from store.columns import Document, now, spelled_out
from store.models import Base


class UploadStatus(StrEnum):
    QUEUED = "queued"
    VERIFYING = "verifying"
    PASSED = "passed"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def is_final(self) -> bool:
        return self not in (UploadStatus.QUEUED, UploadStatus.VERIFYING)


class UploadFinding(Frozen):
    level: Literal["ok", "warning", "fault"]
    place: str = Field(description="A file of the problem, perhaps with a line. Empty for the whole.")
    detail: str


class Report(Frozen):
    device: str | None = None
    findings: tuple[UploadFinding, ...] = ()
    platform_failed: bool = False
    """Then it is no judgement of the upload."""


class TrustRow(Base):
    """An instructor whom an admin allows to upload."""

    __tablename__ = "trusted_uploaders"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)


class UploadedProblemRow(Base):
    __tablename__ = "uploaded_problems"

    slug: Mapped[str] = mapped_column(primary_key=True)
    owner_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"))
    live_id: Mapped[int | None]
    """The upload that the site serves. No foreign key, since the tables could then be copied in no order."""


class UploadRow(Base):
    __tablename__ = "uploads"
    # They go with their uploader's account, and an open page must not reach a successor.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    slug: Mapped[str] = mapped_column(ForeignKey("uploaded_problems.slug"), index=True)
    version: Mapped[str]
    title: Mapped[str]
    digest: Mapped[str] = mapped_column(String(64))
    uploader_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"))
    form_hash: Mapped[str | None] = mapped_column(String(64))
    """Of the form that brought it, which may be sent again."""

    created_at: Mapped[datetime] = mapped_column(default=now)
    status: Mapped[UploadStatus] = mapped_column(spelled_out(UploadStatus), index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    lease: Mapped[str | None] = mapped_column(String(32))
    lease_expires_at: Mapped[datetime | None]

    report: Mapped[Report] = mapped_column(Document(Report), default=Report(), deferred=True)
    archive: Mapped[bytes | None] = mapped_column(deferred=True)
    """Dropped once it has failed or been cancelled."""
