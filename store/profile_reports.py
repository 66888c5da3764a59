"""The files that Nsight Compute wrote. Each takes up to megabytes, so only a user's latest are kept."""

import zlib

from sqlalchemy import ForeignKey, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from store.columns import RowNumber
from store.models import Base, SubmissionRow

KEPT_PER_USER = 20


class ProfileReportRow(Base):
    __tablename__ = "profile_reports"

    submission_number: Mapped[int] = mapped_column(
        RowNumber, ForeignKey("submissions.number", ondelete="CASCADE"), primary_key=True
    )
    compressed: Mapped[bytes]


def keep(session: Session, submission: SubmissionRow, report: bytes) -> None:
    number = ProfileReportRow.submission_number
    own = select(number).join(SubmissionRow).where(SubmissionRow.user_id == submission.user_id)
    older = session.scalars(own.order_by(number.desc()).offset(KEPT_PER_USER - 1)).all()

    session.execute(delete(ProfileReportRow).where(number.in_(older)))
    session.add(ProfileReportRow(submission_number=submission.number, compressed=zlib.compress(report)))


def find(session: Session, submission_id: str) -> bytes | None:
    """The caller has checked that the submission may be read."""
    query = select(ProfileReportRow.compressed).join(SubmissionRow).where(SubmissionRow.id == submission_id)
    compressed = session.scalar(query)
    return None if compressed is None else zlib.decompress(compressed)
