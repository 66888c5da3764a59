"""How long a problem's model solution takes on each GPU, measured like a submission and behind them."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.languages import Language
from grader.results import Verdict
from store import submissions
from store.models import ModelTimeRow, Status, SubmissionRow
from store.upsert import upsert


class Setting(NamedTuple):
    """Times can be compared only within one of these."""

    problem: str
    problem_version: str
    language: Language
    gpu: str


def request(session: Session, setting: Setting, model_source: str) -> None:
    """Queue the model, unless it is queued already or has had a verdict of its own."""
    timer = select(ModelTimeRow.submission_number).filter_by(**setting._asdict()).scalar_subquery()
    earlier = session.execute(
        select(SubmissionRow.status, SubmissionRow.verdict).filter_by(number=timer)
    ).first()
    if earlier and earlier.status != Status.CANCELLED and earlier.verdict != Verdict.INTERNAL_ERROR:
        return

    number = submissions.add_in_background(
        session,
        problem=setting.problem,
        problem_version=setting.problem_version,
        language=setting.language,
        source=model_source,
        wanted_gpu=setting.gpu,
    )
    upsert(session, ModelTimeRow, setting._asdict(), {"submission_number": number})


def known(session: Session, problems: Collection[str]) -> dict[Setting, float]:
    """In microseconds."""
    key = (ModelTimeRow.problem, ModelTimeRow.problem_version, ModelTimeRow.language, ModelTimeRow.gpu)
    rows = session.execute(
        select(*key, SubmissionRow.median_us).join(SubmissionRow).where(ModelTimeRow.problem.in_(problems))
    )
    return {Setting._make(setting): time for *setting, time in rows if time is not None}
