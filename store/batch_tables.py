"""The tables of batches. An item's submission has no author, which keeps it off every list and board."""

from datetime import datetime

from sqlalchemy import JSON, ForeignKey, Index, String
from sqlalchemy.orm import Mapped, mapped_column

from grader.batches import Options
from store.columns import Document, RowNumber
from store.models import Base


class BatchRow(Base):
    __tablename__ = "batches"
    __table_args__ = (Index(None, "user_id", "idempotency_key", unique=True),)

    id: Mapped[str] = mapped_column(String(32), primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    created_at: Mapped[datetime]
    expires_at: Mapped[datetime] = mapped_column(index=True)
    options: Mapped[Options] = mapped_column(Document(Options))
    idempotency_key: Mapped[str | None]
    request_hash: Mapped[str | None] = mapped_column(String(64))


class BatchItemRow(Base):
    __tablename__ = "batch_items"

    submission_number: Mapped[int] = mapped_column(
        RowNumber, ForeignKey("submissions.number", ondelete="CASCADE"), primary_key=True
    )
    batch_id: Mapped[str] = mapped_column(
        String(32), ForeignKey("batches.id", ondelete="CASCADE"), index=True
    )
    place: Mapped[int]
    """In the request, from 0."""

    line: Mapped[int | None]
    """In the results, from 1. It is given when the item is first found to have ended."""

    tag: Mapped[str | None] = mapped_column(JSON(none_as_null=True))
    """JSON, since PostgreSQL's text cannot hold a NUL."""
