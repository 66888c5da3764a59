"""The tables. A change here needs a migration in store/migrations/versions."""

from datetime import datetime
from enum import StrEnum
from typing import Any, ClassVar

from pydantic import JsonValue
from sqlalchemy import JSON, ForeignKey, Index, MetaData, String, Text, false
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from grader.languages import Language
from grader.results import CaseResult, Clock, Mode, Result, Verdict
from store.abilities import Abilities
from store.columns import Document, Moment, RowNumber, now, spelled_out


class Role(StrEnum):
    LEARNER = "learner"
    INSTRUCTOR = "instructor"
    ADMIN = "admin"
    SERVICE = "service"


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"

    @property
    def is_final(self) -> bool:
        return self in (Status.FINISHED, Status.CANCELLED)


class Base(DeclarativeBase):
    # Alembic can alter a constraint on SQLite only if it has a name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text(),
        datetime: Moment(),
        Clock: spelled_out(Clock),
        Language: spelled_out(Language),
        Mode: spelled_out(Mode),
        Role: spelled_out(Role),
        Status: spelled_out(Status),
        Verdict: spelled_out(Verdict),
        Abilities: Document(Abilities),
        CaseResult: Document(CaseResult),
        Result: Document(Result),
    }


class UserRow(Base):
    __tablename__ = "users"
    # A removed account's id is still in open pages and in the workers' caches.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    password_hash: Mapped[str | None]
    is_suspended: Mapped[bool] = mapped_column(server_default=false())
    is_anonymous: Mapped[bool] = mapped_column(server_default=false())
    """Leaderboards do not show the name."""

    created_at: Mapped[datetime] = mapped_column(default=now)


class SignInRow(Base):
    """A browser that is signed in."""

    __tablename__ = "sign_ins"

    secret_hash: Mapped[str] = mapped_column(String(64), primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    expires_at: Mapped[datetime] = mapped_column(index=True)


class SignInAttemptRow(Base):
    """A recent attempt to prove a password, unless it has turned out right."""

    __tablename__ = "sign_in_attempts"

    id: Mapped[int] = mapped_column(RowNumber, primary_key=True)
    name_hash: Mapped[str] = mapped_column(String(64), index=True)
    """Hashed, since people type their password into the wrong field."""

    address: Mapped[str] = mapped_column(index=True)
    made_at: Mapped[datetime] = mapped_column(index=True)


class ApiTokenRow(Base):
    __tablename__ = "api_tokens"
    # Revoke in an old tab must not meet a newer token under the same id.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    secret_hash: Mapped[str] = mapped_column(String(64), unique=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    label: Mapped[str] = mapped_column(server_default="")


class OptionsRow(Base):
    """What admins can change while the server runs. The table has one row."""

    __tablename__ = "options"

    id: Mapped[int] = mapped_column(primary_key=True)
    registration_open: Mapped[bool]


class SetupLinkRow(Base):
    """The one-time link that makes the first admin."""

    __tablename__ = "setup_links"

    secret_hash: Mapped[str] = mapped_column(String(64), primary_key=True)
    expires_at: Mapped[datetime]


class SubmissionRow(Base):
    __tablename__ = "submissions"
    __table_args__ = (
        Index(None, "status", "lane", "number"),
        Index(None, "user_id", "number"),
        Index(None, "user_id", "problem", "number"),
        Index(None, "user_id", "mode", "problem", "verdict"),
        Index(None, "problem", "number"),
        Index(None, "user_id", "idempotency_key", unique=True),
    )

    number: Mapped[int] = mapped_column(RowNumber, primary_key=True)
    """The order of arrival. Only `id` is shown, since it reveals nothing about other submissions."""

    id: Mapped[str] = mapped_column(String(32), unique=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """None for the platform's own, graded in the background: a regrade's copy, a model, a batch's item."""

    problem: Mapped[str]
    problem_version: Mapped[str]
    language: Mapped[Language]
    mode: Mapped[Mode]
    seed: Mapped[str]
    """The hidden cases are drawn from it. It never leaves the database and the worker."""

    created_at: Mapped[datetime] = mapped_column(default=now)

    status: Mapped[Status] = mapped_column(default=Status.QUEUED)
    revision: Mapped[int] = mapped_column(default=0)
    """Rises with every change that a client can see."""

    attempts: Mapped[int] = mapped_column(default=0)
    lease: Mapped[str | None] = mapped_column(String(32))
    lease_expires_at: Mapped[datetime | None]
    worker: Mapped[str | None]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None] = mapped_column(index=True)
    verdict: Mapped[Verdict | None]
    gpu: Mapped[str | None]
    clock: Mapped[Clock | None]
    median_us: Mapped[float | None]
    ranked: Mapped[bool] = mapped_column(server_default=false())
    failing_case: Mapped[str | None]
    cause: Mapped[str | None]
    """Copied from the result, like all from the verdict on, so that a list need not read the results."""

    partial_score: Mapped[float | None]
    """Its score, if that is neither 0 nor 1. SQLite reads a null without reading past the large values."""

    stranded_at: Mapped[datetime | None]
    """While it is queued, since when no live worker has been able to take it."""

    wanted_gpu: Mapped[str | None]
    """The only model of GPU that may grade it."""

    lane: Mapped[str | None]
    """Shared by those that come by the thousand, and differ only in their sources. See `store.lanes`."""

    idempotency_key: Mapped[str | None]
    request_hash: Mapped[str | None] = mapped_column(String(64))
    """Of the request that carried the key, to tell a retry from another use of the key."""

    # The large values come last, so that SQLite reaches the others without reading past them.
    result: Mapped[Result | None]
    """Its compiled code is kept apart, by `store.listings`."""

    source: Mapped[str] = mapped_column(deferred=True)
    inputs: Mapped[dict[str, JsonValue] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    """The learner's own inputs, which take the place of the examples."""


class ProgressRow(Base):
    """A case that the current attempt has finished. The final result replaces these rows."""

    __tablename__ = "progress"

    submission_number: Mapped[int] = mapped_column(
        RowNumber, ForeignKey("submissions.number", ondelete="CASCADE"), primary_key=True
    )
    revision: Mapped[int] = mapped_column(primary_key=True)
    case: Mapped[CaseResult]


class EarlierResultRow(Base):
    """A result that a regrade has replaced."""

    __tablename__ = "earlier_results"

    id: Mapped[int] = mapped_column(RowNumber, primary_key=True)
    submission_number: Mapped[int] = mapped_column(RowNumber, ForeignKey("submissions.number"), index=True)
    replaced_at: Mapped[datetime]
    problem_version: Mapped[str]
    result: Mapped[Result]


class ModelTimeRow(Base):
    """A background submission that times a model solution. An edited model gets another."""

    __tablename__ = "model_times"

    problem: Mapped[str] = mapped_column(primary_key=True)
    problem_version: Mapped[str] = mapped_column(primary_key=True)
    language: Mapped[Language] = mapped_column(primary_key=True)
    gpu: Mapped[str] = mapped_column(primary_key=True)
    clock: Mapped[Clock] = mapped_column(primary_key=True)
    submission_number: Mapped[int] = mapped_column(
        RowNumber, ForeignKey("submissions.number"), primary_key=True
    )


class TurnRow(Base):
    """When the workers' time that a user has used will have faded. See `store.usage`."""

    __tablename__ = "turns"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    due_at: Mapped[datetime]


class BestTimeRow(Base):
    """Kept up to date as submissions finish, so that a leaderboard never scans them."""

    __tablename__ = "best_times"

    problem: Mapped[str] = mapped_column(primary_key=True)
    problem_version: Mapped[str] = mapped_column(primary_key=True)
    gpu: Mapped[str] = mapped_column(primary_key=True)
    clock: Mapped[Clock] = mapped_column(primary_key=True)
    language: Mapped[Language] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    submission_number: Mapped[int] = mapped_column(RowNumber, ForeignKey("submissions.number"))
    median_us: Mapped[float]
    spread_us: Mapped[float]
    submitted_at: Mapped[datetime]
    retiming_number: Mapped[int | None] = mapped_column(
        RowNumber, ForeignKey("submissions.number"), index=True
    )
    """The copy that times it again, if its clock is an earlier one."""


class WorkerRow(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    abilities: Mapped[Abilities]
    seen_at: Mapped[datetime]
    is_draining: Mapped[bool] = mapped_column(server_default=false())
    fault: Mapped[str | None]
    """Why it has stopped taking work."""
