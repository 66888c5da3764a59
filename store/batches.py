"""A service account's batches. `store.queue` moves their items from state to state, like any submission."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import Select, delete, func, insert, select, update
from sqlalchemy.orm import Session

from grader.batches import Entry, Options, Outcome
from grader.frozen import Frozen
from grader.languages import Language
from grader.results import Mode, Result, Verdict
from store import lanes, listings, queue
from store.batch_tables import BatchItemRow, BatchRow
from store.clock import shared_now
from store.models import Status, SubmissionRow
from store.submissions import KeyReusedError, Retry
from store.users import User

_ID = re.compile(r"[0-9a-f]{24}")
_HAS_ENDED = SubmissionRow.status.in_((Status.FINISHED, Status.CANCELLED))


class Batch(Frozen):
    id: str
    created_at: datetime
    expires_at: datetime = Field(description="When it is deleted, with its results.")
    options: Options
    total: int
    done: bool = Field(description="Whether every item has finished or been cancelled.")
    statuses: dict[Status, int]
    verdicts: dict[Verdict, int]


class Line(Outcome):
    cursor: int = Field(description="Give it as `after` for the lines that follow. The last is `total`.")


@dataclass(frozen=True)
class Item:
    entry: Entry = field(repr=False)
    problem_version: str
    language: Language
    wanted_gpu: str | None
    refusal: Result | None
    """Its result, if the source is not one that a worker could take."""

    @property
    def demands(self) -> str:
        return f"{self.entry.problem} {self.problem_version} {self.language} {self.wanted_gpu}"


def add(
    session: Session,
    owner: User,
    items: Sequence[Item],
    options: Options,
    lifetime: timedelta,
    retry: Retry | None = None,
) -> Batch:
    moment, secret = shared_now(session), secrets.token_hex(16)
    batch = BatchRow(
        id=secrets.token_hex(12),
        user_id=owner.id,
        created_at=moment,
        expires_at=moment + lifetime,
        options=options,
        idempotency_key=retry.key if retry else None,
        request_hash=retry.request_hash if retry else None,
    )
    session.add(batch)
    session.flush()

    # The owner is locked meanwhile, and on SQLite everyone. As objects, the rows take far longer.
    ids = [secrets.token_hex(12) for _ in items]
    rows = [
        {
            "id": id_,
            "problem": item.entry.problem,
            "problem_version": item.problem_version,
            "language": item.language,
            "mode": Mode.SUBMIT,
            "source": item.entry.source,
            "seed": item.entry.seed(secret),
            "created_at": moment,
            "wanted_gpu": item.wanted_gpu,
            "lane": f"{owner.id} {item.demands}",
            "status": Status.FINISHED if item.refusal else Status.QUEUED,
            "finished_at": moment if item.refusal else None,
            "verdict": item.refusal.verdict if item.refusal else None,
            "result": item.refusal,
        }
        for id_, item in zip(ids, items, strict=True)
    ]
    session.connection().execute(insert(SubmissionRow), rows)

    in_order = select(SubmissionRow.number).where(SubmissionRow.id.in_(ids)).order_by(SubmissionRow.number)
    links = [
        {"submission_number": number, "batch_id": batch.id, "place": place, "tag": item.entry.tag}
        for place, (number, item) in enumerate(zip(session.scalars(in_order), items, strict=True))
    ]
    session.connection().execute(insert(BatchItemRow), links)
    return _batch(session, batch)


def find(session: Session, batch_id: str, owner: User) -> Batch | None:
    row = session.scalar(_own(session, owner).filter_by(id=batch_id)) if _ID.fullmatch(batch_id) else None
    return _batch(session, row) if row else None


def find_retried(session: Session, owner: User, retry: Retry) -> Batch | None:
    """The batch made with this key. Raises `KeyReusedError` if that was by another request."""
    row = session.scalar(select(BatchRow).filter_by(user_id=owner.id, idempotency_key=retry.key))
    if row and row.expires_at <= shared_now(session):
        row.idempotency_key = None
        session.flush()
        return None

    if row and row.request_hash != retry.request_hash:
        raise KeyReusedError
    return _batch(session, row) if row else None


def recent(
    session: Session, owner: User, limit: int | None = None, skip: int = 0, key: str | None = None
) -> list[Batch]:
    newest_first = _own(session, owner).order_by(BatchRow.created_at.desc(), BatchRow.id)
    if key is not None:
        newest_first = newest_first.filter_by(idempotency_key=key)
    return [_batch(session, row) for row in session.scalars(newest_first.offset(skip).limit(limit)).all()]


def queued(session: Session, owner: User) -> int:
    """This counts entries of an index, and reads no row but the first of each lane."""
    front = lanes.fronts(session)
    own = session.scalars(select(front.lane).where(front.lane.startswith(f"{owner.id} "))).all()
    waiting = select(func.count()).where(SubmissionRow.status == Status.QUEUED, SubmissionRow.lane.in_(own))
    return session.scalars(waiting).one()


def lines(session: Session, batch: Batch, after: int, limit: int) -> list[Line]:
    """The items that have ended, in an order that never changes and that grows only at its end."""
    _number_new_lines(session, batch)
    item, row = BatchItemRow, SubmissionRow
    found = session.execute(
        select(item.line, item.place, item.tag, row.problem, row.result)
        .join_from(item, row)
        .where(item.batch_id == batch.id, item.line > after)
        .order_by(item.line)
        .limit(limit)
    ).all()

    page = []
    for line, place, tag, problem, stored in found:
        result = listings.whole(session, stored) if stored else None
        page.append(Line(cursor=line, **vars(Outcome.of(place, tag, problem, result, batch.options))))
    return page


def sources(session: Session, batch: Batch) -> list[tuple[Language, str]]:
    """In the order of the request."""
    own = select(SubmissionRow.language, SubmissionRow.source).join(BatchItemRow).filter_by(batch_id=batch.id)
    return [(language, source) for language, source in session.execute(own.order_by(BatchItemRow.place))]


def cancel(session: Session, owner: User, batch_id: str | None = None) -> int:
    """What is left of one batch, or of all. Returns how many items that was."""
    items = select(BatchItemRow.submission_number).join(BatchRow).where(BatchRow.user_id == owner.id)
    if batch_id is not None:
        items = items.where(BatchRow.id == batch_id)
    return queue.cancel_all(session, SubmissionRow.number.in_(items))


def expire(session: Session) -> None:
    """Delete the oldest of the expired batches. The rest are left to later sweeps."""
    old = select(BatchRow.id).where(BatchRow.expires_at <= shared_now(session)).order_by(BatchRow.expires_at)
    deleted = 0
    for batch_id in session.scalars(old.limit(100).with_for_update(skip_locked=True)).all():
        if deleted < queue.MOST_IN_A_SWEEP:
            items = select(BatchItemRow.submission_number).filter_by(batch_id=batch_id)
            gone = delete(SubmissionRow).where(SubmissionRow.number.in_(items))
            deleted += session.connection().execute(gone).rowcount
            session.execute(delete(BatchRow).filter_by(id=batch_id))

    if deleted:
        listings.free_unused(session)


def _number_new_lines(session: Session, batch: Batch) -> None:
    """Times of finishing will not do for a cursor, since transactions commit in another order."""
    own = BatchItemRow.batch_id == batch.id
    new = select(SubmissionRow.number).join(BatchItemRow).where(own, BatchItemRow.line.is_(None), _HAS_ENDED)
    if session.scalar(new.limit(1)) is None:
        return

    # This locks the batch against another reader.
    session.execute(update(BatchRow).filter_by(id=batch.id).values(user_id=BatchRow.user_id))
    last = session.scalar(select(func.max(BatchItemRow.line)).where(own)) or 0
    if numbers := session.scalars(new.order_by(SubmissionRow.finished_at, SubmissionRow.number)).all():
        numbered = [{"submission_number": each, "line": line} for line, each in enumerate(numbers, last + 1)]
        session.execute(update(BatchItemRow), numbered)


def _own(session: Session, owner: User) -> Select[BatchRow]:
    return select(BatchRow).where(BatchRow.user_id == owner.id, BatchRow.expires_at > shared_now(session))


def _batch(session: Session, row: BatchRow) -> Batch:
    counts = session.execute(
        select(SubmissionRow.status, SubmissionRow.verdict, func.count())
        .join(BatchItemRow)
        .where(BatchItemRow.batch_id == row.id)
        .group_by(SubmissionRow.status, SubmissionRow.verdict)
    ).all()
    statuses = {each: sum(count for status, _, count in counts if status is each) for each in Status}
    return Batch(
        id=row.id,
        created_at=row.created_at,
        expires_at=row.expires_at,
        options=row.options,
        total=sum(statuses.values()),
        done=all(status.is_final for status, _, _ in counts),
        statuses=statuses,
        verdicts={verdict: count for _, verdict, count in counts if verdict},
    )
