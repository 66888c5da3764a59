"""The compiled code in results. It is most of a timed result, and many submissions compile to the same.

So each listing is stored once, compressed, and a stored result has its digest in its place.
"""

import hashlib
import zlib
from collections.abc import Callable, Iterator

from sqlalchemy import ForeignKey, Select, String, delete, exists, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from grader.results import Result
from store.columns import RowNumber
from store.models import Base
from store.upsert import insert_new, upsert_all

_FORMS = ("triton_ir", "ptx")
_BATCH_ROWS = 1000


class ListingRow(Base):
    __tablename__ = "listings"

    digest: Mapped[str] = mapped_column(String(64), primary_key=True)
    compressed: Mapped[bytes]


class ListingUseRow(Base):
    """The submission's result, or an earlier result of it, names the listing."""

    __tablename__ = "listing_uses"

    submission_number: Mapped[int] = mapped_column(
        RowNumber, ForeignKey("submissions.number", ondelete="CASCADE"), primary_key=True
    )
    digest: Mapped[str] = mapped_column(ForeignKey("listings.digest"), primary_key=True, index=True)


def abridged(result: Result) -> Result:
    """The result as it is stored. `keep` must store what this leaves out, in the same transaction."""
    return _with_listings(result, _digest)


def keep(session: Session, submission_number: int, result: Result) -> None:
    texts = {_digest(text): text for text in _listings(result)}

    # Writing a listing that is there already locks it against `free_unused`. A fixed order cannot deadlock.
    rows = [
        {"digest": digest, "compressed": zlib.compress(texts[digest].encode())} for digest in sorted(texts)
    ]
    upsert_all(session, ListingRow, rows, changing=("digest",))

    session.add_all(ListingUseRow(submission_number=submission_number, digest=digest) for digest in texts)


def whole(session: Session, stored: Result) -> Result:
    """Undoes `abridged`."""
    digests = set(_listings(stored))
    if not digests:
        return stored

    rows = session.execute(
        select(ListingRow.digest, ListingRow.compressed).where(ListingRow.digest.in_(digests))
    )
    texts = {digest: zlib.decompress(compressed).decode() for digest, compressed in rows}
    return _with_listings(stored, lambda digest: texts[digest])


def share(session: Session, pairs: Select[int, int]) -> None:
    """The first submission of each pair has taken the result of the second."""
    taker, giver = pairs.subquery().c
    uses = select(taker, ListingUseRow.digest).where(ListingUseRow.submission_number == giver)
    insert_new(session, ListingUseRow, ("submission_number", "digest"), uses)


def free_unused(session: Session) -> None:
    is_unused = ~exists().where(ListingUseRow.digest == ListingRow.digest)
    locked = session.scalars(
        select(ListingRow.digest).where(is_unused).with_for_update(skip_locked=True)
    ).all()

    # One may have come into use before it was locked, so the condition is checked again.
    for start in range(0, len(locked), _BATCH_ROWS):
        batch = locked[start : start + _BATCH_ROWS]
        session.connection().execute(delete(ListingRow).where(ListingRow.digest.in_(batch), is_unused))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _listings(result: Result) -> Iterator[str]:
    for kernel in result.timing.kernels if result.timing else ():
        yield from filter(None, (getattr(kernel, form) for form in _FORMS))
    yield from (kernel.sass for kernel in (result.profile.kernels if result.profile else ()))


def _with_listings(result: Result, change: Callable[[str], str]) -> Result:
    if profile := result.profile:
        profiled = tuple(
            kernel.model_copy(update={"sass": change(kernel.sass)}) for kernel in profile.kernels
        )
        result = result.model_copy(update={"profile": profile.model_copy(update={"kernels": profiled})})
    if result.timing is None:
        return result

    kernels = tuple(
        kernel.model_copy(update={form: change(text) for form in _FORMS if (text := getattr(kernel, form))})
        for kernel in result.timing.kernels
    )
    return result.model_copy(update={"timing": result.timing.model_copy(update={"kernels": kernels})})
