"""Leaderboard entries from an earlier clock are timed again, by a copy. No result and no grade changes."""

from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session, aliased

from grader.results import Clock, Verdict
from store import leaderboard, submissions
from store.clock import shared_now
from store.models import BestTimeRow, SubmissionRow

# The copies come after all of the users' work, and only so many wait at a time.
_AT_A_TIME = 20
_RETRY_AFTER = timedelta(hours=1)


def request(session: Session, gpu: str, problem_versions: Mapping[str, str]) -> None:
    """Queue the next entries on this GPU's boards for these problems."""
    copy = aliased(SubmissionRow)
    is_waiting = copy.number.is_not(None) & copy.finished_at.is_(None)
    has_failed = (copy.verdict == Verdict.INTERNAL_ERROR) & (
        copy.finished_at < shared_now(session) - _RETRY_AFTER
    )
    entries = (
        select(BestTimeRow, is_waiting)
        .outerjoin(copy, copy.number == BestTimeRow.retiming_number)
        .where(
            BestTimeRow.clock != Clock.PROFILER,
            BestTimeRow.gpu == gpu,
            tuple_(BestTimeRow.problem, BestTimeRow.problem_version).in_(list(problem_versions.items())),
            copy.number.is_(None) | is_waiting | has_failed,
        )
        .order_by(is_waiting.desc(), BestTimeRow.problem, BestTimeRow.median_us)
        .limit(_AT_A_TIME)
        .with_for_update(skip_locked=True, of=BestTimeRow)
    )
    for entry, is_queued in session.execute(entries).all():
        if not is_queued:
            entry.retiming_number = submissions.add_in_background(
                session,
                problem=entry.problem,
                problem_version=entry.problem_version,
                language=entry.language,
                source=session.get_one(SubmissionRow, entry.submission_number).source,
                wanted_gpu=gpu,
            )


def collect(session: Session, finished: SubmissionRow) -> None:
    """If it is such a copy, put its time on the board, and keep nothing of the author's in it."""
    number = session.scalar(select(BestTimeRow.submission_number).filter_by(retiming_number=finished.number))
    if number is not None:
        leaderboard.consider(session, session.get_one(SubmissionRow, number), timed_by=finished)
        finished.source, finished.result = "", None
