"""What a user is writing for each problem and language, and its recent versions. Only they can read it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from grader.frozen import Frozen
from grader.languages import Language
from store import users
from store.clock import shared_now
from store.draft_tables import DraftRow, DraftVersionRow
from store.upsert import upsert
from store.users import User

VERSION_INTERVAL = timedelta(minutes=5)
MAX_VERSIONS = 30
MAX_VERSION_BYTES_PER_USER = 4 * 1024**2


class StaleDraftError(Exception):
    """The draft has changed since the revision that a save was based on."""


@dataclass(frozen=True)
class Subject:
    """Whose draft it is, and of what."""

    author: User
    problem: str
    language: Language
    starter: str

    @property
    def key(self) -> dict[str, object]:
        return {"user_id": self.author.id, "problem": self.problem, "language": self.language}


class Draft(Frozen):
    author: str
    revision: int = Field(description="Rises with each change. It is 0 until the first.")
    saved_at: datetime | None
    source: str = Field(description="The starter, until something else is saved.")


class Version(Frozen):
    saved_at: datetime
    source: str


def get(session: Session, subject: Subject) -> Draft:
    return _draft(subject, _row(session, subject))


def save(
    session: Session, subject: Subject, source: str, base_revision: int, keep_previous: bool = False
) -> Draft:
    """Saving what the draft already holds succeeds on any base, so a save can be sent again."""
    users.lock_active(session, subject.author)
    row = _row(session, subject)
    previous = _draft(subject, row)
    if source == previous.source:
        return previous
    if base_revision != previous.revision:
        raise StaleDraftError

    moment = shared_now(session)
    version_due_at = moment + VERSION_INTERVAL
    if row is not None:
        is_mostly_deleted = len(source) < len(previous.source) / 2
        if keep_previous or is_mostly_deleted or row.version_due_at <= moment:
            _add_version(session, subject, previous.source, row.saved_at)
        else:
            version_due_at = row.version_due_at

    revision = previous.revision + 1
    values = {
        "revision": revision,
        "saved_at": moment,
        "version_due_at": version_due_at,
        "source": None if source == subject.starter else source,
    }
    upsert(session, DraftRow, subject.key, values)
    return Draft(author=subject.author.name, revision=revision, saved_at=moment, source=source)


def keep(session: Session, subject: Subject, source: str) -> None:
    """Add a version, and leave the draft as it is."""
    users.lock_active(session, subject.author)
    _add_version(session, subject, source, shared_now(session))


def versions(session: Session, subject: Subject) -> list[Version]:
    """The one that was kept last comes first."""
    rows = session.scalars(
        select(DraftVersionRow).filter_by(**subject.key).order_by(DraftVersionRow.number.desc())
    )
    return [Version(saved_at=row.saved_at, source=row.source) for row in rows]


def _row(session: Session, subject: Subject) -> DraftRow | None:
    return session.scalar(select(DraftRow).filter_by(**subject.key))


def _draft(subject: Subject, row: DraftRow | None) -> Draft:
    if row is None:
        return Draft(author=subject.author.name, revision=0, saved_at=None, source=subject.starter)

    source = subject.starter if row.source is None else row.source
    return Draft(author=subject.author.name, revision=row.revision, saved_at=row.saved_at, source=source)


def _add_version(session: Session, subject: Subject, source: str, saved_at: datetime) -> None:
    if source == subject.starter or not source.strip():
        return

    session.execute(delete(DraftVersionRow).filter_by(**subject.key, source=source))
    session.execute(
        insert(DraftVersionRow).values(
            **subject.key, saved_at=saved_at, size=len(source.encode()), source=source
        )
    )
    _drop_oldest_versions(session, subject)


def _drop_oldest_versions(session: Session, subject: Subject) -> None:
    number = DraftVersionRow.number
    too_many = select(number).filter_by(**subject.key).order_by(number.desc()).offset(MAX_VERSIONS)
    session.execute(delete(DraftVersionRow).where(number.in_(too_many)))

    total = func.sum(DraftVersionRow.size).over(order_by=number.desc()).label("total")
    totals = select(number, total).filter_by(user_id=subject.author.id).subquery()
    too_large = select(totals.c.number).where(totals.c.total > MAX_VERSION_BYTES_PER_USER)
    session.execute(delete(DraftVersionRow).where(number.in_(too_large)))
