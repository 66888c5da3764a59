"""The tables behind `app.lti`. A change here needs a migration in store/migrations/versions."""

from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from store.models import Base


class PlatformRow(Base):
    """An LMS that an admin has registered."""

    __tablename__ = "lti_platforms"
    __table_args__ = (UniqueConstraint("issuer", "client_id"), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    issuer: Mapped[str]
    client_id: Mapped[str]
    deployment_ids: Mapped[str]
    login_url: Mapped[str]
    token_url: Mapped[str]
    keys_url: Mapped[str]
    audience: Mapped[str]
    makes_instructors: Mapped[bool]
    private_key: Mapped[str]
    """With which this site signs what it sends there."""


class ConnectionRow(Base):
    """A course here that is one of an LMS's courses, or was, if no `ContextRow` leads to it."""

    __tablename__ = "lti_connections"

    course_id: Mapped[int] = mapped_column(ForeignKey("courses.id", ondelete="CASCADE"), primary_key=True)
    platform_id: Mapped[int] = mapped_column(ForeignKey("lti_platforms.id", ondelete="CASCADE"))
    context_id: Mapped[str]
    title: Mapped[str]
    roster_url: Mapped[str | None]
    line_items_url: Mapped[str | None]
    line_items_scope: Mapped[str | None]

    listed_at: Mapped[datetime | None]
    """When its line items were last read."""

    due_at: Mapped[datetime | None]
    """When its grades are next compared with what was sent. None is at once."""

    busy_until: Mapped[datetime | None]
    """Keeps other web processes from sending its grades too."""

    is_settled: Mapped[bool] = mapped_column(default=False)
    """The course is archived and every grade has arrived, so it needs no more turns."""

    failure: Mapped[str | None]


class ContextRow(Base):
    """What leads to a connected course. A context's ID need only be unique within its deployment."""

    __tablename__ = "lti_contexts"

    platform_id: Mapped[int] = mapped_column(
        ForeignKey("lti_platforms.id", ondelete="CASCADE"), primary_key=True
    )
    deployment_id: Mapped[str] = mapped_column(primary_key=True)
    context_id: Mapped[str] = mapped_column(primary_key=True)
    course_id: Mapped[int] = mapped_column(
        ForeignKey("lti_connections.course_id", ondelete="CASCADE"), index=True
    )


class LineItemRow(Base):
    """A column in the LMS's gradebook."""

    __tablename__ = "lti_line_items"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    course_id: Mapped[int] = mapped_column(
        ForeignKey("lti_connections.course_id", ondelete="CASCADE"), index=True
    )
    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id", ondelete="CASCADE"), index=True)
    url: Mapped[str]


class ScoreRow(Base):
    """What a learner's cell in such a column holds, or is about to."""

    __tablename__ = "lti_scores"

    line_item_id: Mapped[int] = mapped_column(
        ForeignKey("lti_line_items.id", ondelete="CASCADE"), primary_key=True
    )
    user_id: Mapped[int] = mapped_column(
        ForeignKey("users.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    score: Mapped[str]
    """The JSON that is sent, but for its timestamp."""

    has_arrived: Mapped[bool]
    failures: Mapped[int]
    failure: Mapped[str | None]
    retry_at: Mapped[datetime | None]
