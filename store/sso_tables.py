"""The tables behind `app.sso`. A change here needs a migration in store/migrations/versions."""

from datetime import datetime

from sqlalchemy import ForeignKey, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from store.models import Base


class IdentityRow(Base):
    """Who an account's owner is to an OpenID provider or an LMS."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("user_id", "issuer"),)

    issuer: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    provider: Mapped[str]
    """The issuer's name, as people know it."""

    is_confirmed: Mapped[bool]
    """False while only an LMS's roster has named it, and after a reset. Then it signs nobody in."""


class ArrivalRow(Base):
    """What a provider has said of a visitor, kept for the few pages that it takes to sign them in."""

    __tablename__ = "arrivals"

    ticket_hash: Mapped[str] = mapped_column(String(64), primary_key=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    is_used: Mapped[bool] = mapped_column(default=False)
    """It signs in once."""

    expires_at: Mapped[datetime] = mapped_column(index=True)
    content: Mapped[str]


class NonceRow(Base):
    """Of an ID token that has been used, until the token expires."""

    __tablename__ = "nonces"

    nonce_hash: Mapped[str] = mapped_column(String(64), primary_key=True)
    expires_at: Mapped[datetime] = mapped_column(index=True)
