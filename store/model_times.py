"""How long a problem's model solution takes on each GPU, measured like a submission."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import delete, exists, func, or_, select, update
from sqlalchemy.orm import Session

from grader.languages import Language
from grader.results import Clock, Verdict
from store import submissions
from store.clock import shared_now
from store.listings import ListingUseRow
from store.models import ModelTimeRow, SubmissionRow

_RETRY_AFTER = timedelta(hours=1)


class Setting(NamedTuple):
    """Times can be compared only within one of these."""

    problem: str
    problem_version: str
    language: Language
    gpu: str
    clock: Clock = Clock.PROFILER


_KEY = [getattr(ModelTimeRow, name) for name in Setting._fields]
_HAS_NO_TIME = exists().where(
    SubmissionRow.number == ModelTimeRow.submission_number, SubmissionRow.median_us.is_(None)
)


def request(session: Session, setting: Setting, model_source: str) -> None:
    """Queue the model, unless this very source has a time, is queued, or has lately been rejected."""
    key, its_number = setting._asdict(), ModelTimeRow.submission_number
    timer = select(func.max(its_number)).filter_by(**key).scalar_subquery()
    is_rejected = SubmissionRow.verdict.not_in([Verdict.ACCEPTED, Verdict.INTERNAL_ERROR])
    settled = or_(
        SubmissionRow.finished_at.is_(None),
        SubmissionRow.median_us.is_not(None),
        is_rejected & (SubmissionRow.finished_at > shared_now(session) - _RETRY_AFTER),
    )
    is_the_same = (SubmissionRow.number == timer) & (SubmissionRow.source == model_source)
    if session.scalar(select(exists().where(is_the_same, settled))):
        return

    session.execute(delete(ModelTimeRow).filter_by(**key).where(_HAS_NO_TIME))

    number = submissions.add_in_background(
        session,
        problem=setting.problem,
        problem_version=setting.problem_version,
        language=setting.language,
        source=model_source,
        wanted_gpu=setting.gpu,
    )
    session.add(ModelTimeRow(**key, submission_number=number))


def requested_on(session: Session, gpu: str) -> list[Setting]:
    """Those of an earlier clock stay as they are, since grades rest on them."""
    settings = select(*_KEY).filter_by(gpu=gpu, clock=Clock.PROFILER).distinct()
    return list(map(Setting._make, session.execute(settings)))


def is_pending(session: Session, problem: str, problem_version: str) -> bool:
    timers = select(ModelTimeRow.submission_number).filter_by(
        problem=problem, problem_version=problem_version
    )
    unfinished = exists().where(SubmissionRow.number.in_(timers), SubmissionRow.finished_at.is_(None))
    return bool(session.scalar(select(unfinished)))


def forget_sources(session: Session, problems: Collection[str]) -> None:
    """Their times stay, since grades rest on them. A model that is still in use is then timed again."""
    session.execute(delete(ModelTimeRow).where(ModelTimeRow.problem.in_(problems), _HAS_NO_TIME))

    timers = select(ModelTimeRow.submission_number).where(ModelTimeRow.problem.in_(problems))
    session.execute(
        update(SubmissionRow).where(SubmissionRow.number.in_(timers)).values(source="", result=None)
    )
    session.execute(delete(ListingUseRow).where(ListingUseRow.submission_number.in_(timers)))


def known(
    session: Session, problems: Collection[str], until: Mapping[str, datetime] | None = None
) -> dict[Setting, float]:
    """In microseconds: the latest time taken by the problem's `until`, or else the first after it."""
    rows = session.execute(
        select(*_KEY, SubmissionRow.median_us, SubmissionRow.finished_at)
        .join(SubmissionRow)
        .where(ModelTimeRow.problem.in_(problems), SubmissionRow.median_us.is_not(None))
        .order_by(SubmissionRow.number)
    )

    times: dict[Setting, float] = {}
    for *key, time, taken_at in rows:
        if (
            (setting := Setting._make(key)) not in times
            or until is None
            or taken_at <= until[setting.problem]
        ):
            times[setting] = time
    return times
