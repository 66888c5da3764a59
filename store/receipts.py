"""Receipts for the forms that have been sent lately. `app.web.receipts` says what they are for."""

import re
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import String, delete, false, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from store.clock import shared_now
from store.models import Base
from store.upsert import upsert

LIFETIME = timedelta(days=1)


class ReceiptRow(Base):
    __tablename__ = "receipts"

    id: Mapped[str] = mapped_column(String(64), primary_key=True)
    salt: Mapped[str] = mapped_column(String(64))
    location: Mapped[str | None]
    expires_at: Mapped[datetime] = mapped_column(index=True)


@dataclass(frozen=True)
class Receipt:
    id: str
    salt: str = field(repr=False)
    location: str | None = None
    """Where the form led. None while it is being carried out."""


def add(session: Session, receipt_id: str) -> Receipt | None:
    """None if it exists. Of several transactions that add one at once, only one gets it."""
    moment, salt = shared_now(session), secrets.token_hex(32)
    session.execute(delete(ReceiptRow).where(ReceiptRow.expires_at <= moment))

    values = {"salt": salt, "expires_at": moment + LIFETIME}
    upsert(session, ReceiptRow, {"id": receipt_id}, values, only_if=false())
    receipt = find(session, receipt_id)
    return receipt if receipt and receipt.salt == salt else None


def find(session: Session, receipt_id: str) -> Receipt | None:
    live = select(ReceiptRow).where(ReceiptRow.expires_at > shared_now(session))
    row = session.scalar(live.filter_by(id=receipt_id))
    return Receipt(row.id, row.salt, row.location) if row else None


def complete(session: Session, receipt_id: str, location: str) -> None:
    session.execute(update(ReceiptRow).filter_by(id=receipt_id).values(location=location))


def remove(session: Session, receipt_id: str) -> None:
    session.execute(delete(ReceiptRow).filter_by(id=receipt_id))


def forget_searches(session: Session) -> None:
    """A form leads back to the list that it came from, and what was looked for there may be a name."""
    for row in session.scalars(select(ReceiptRow).where(ReceiptRow.location.contains("search="))):
        row.location = re.sub(r"\b(search|after)=[^&]*", "", row.location or "")
