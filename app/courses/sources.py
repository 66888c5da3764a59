"""The code behind an assignment's grades."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.courses import gradebook
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.members import Member
from app.courses.scoring import VERDICT
from app.courses.spreadsheets import Row, write_csv
from app.courses.times import local
from grader.languages import Language
from grader.results import Verdict
from store import outcomes
from store.access import kept_id
from store.database import Database
from store.models import SubmissionRow

_BATCH_SOURCES = 100


class Source(NamedTuple):
    learner: Member
    counts: bool
    submission_id: str
    problem: str
    language: Language
    submitted_at: datetime
    verdict: Verdict | None
    text: str


def of_assignment(
    database: Database, course: Course, assignment: Assignment, problems: Sequence[str], unsolved: bool
) -> Iterator[Source]:
    """For each learner and problem, the submission that counts. With `unsolved`, else their latest.

    No connection is held while the caller, who may be sending them to a slow browser, has one.
    """
    with database.transaction() as session:
        latest = _latest(session, course, assignment) if unsolved else {}
        lines = gradebook.sheet(session, course, assignment).lines

    chosen = []
    for line in lines:
        for cell in (cell for cell in line.cells if cell.problem in problems):
            if cell.best:
                chosen.append((line.learner, not cell.override, cell.best.submission_id))
            elif submission_id := latest.get((line.learner.user_id, cell.problem)):
                chosen.append((line.learner, False, submission_id))

    row = SubmissionRow
    columns = select(row.id, row.problem, row.language, row.created_at, VERDICT, row.source)
    columns = columns.select_from(outcomes.submissions_for(assignment.id))
    for start in range(0, len(chosen), _BATCH_SOURCES):
        batch = chosen[start : start + _BATCH_SOURCES]
        with database.transaction() as session:
            rows = session.execute(columns.where(row.id.in_([id_ for *_, id_ in batch])))
            by_id = {each.id: each for each in rows}
        yield from (Source(learner, counts, *by_id[id_]) for learner, counts, id_ in batch if id_ in by_id)


def files(
    database: Database, course: Course, assignment: Assignment, unsolved: bool
) -> Iterator[tuple[str, bytes]]:
    """A folder for each problem, and an index. Neither a slug nor an account's name can leave a folder."""
    index: list[Row] = [
        ["File", "Account", "Name", "Student ID", "Submission", "Submitted", "Verdict", "Counts"]
    ]
    for source in of_assignment(database, course, assignment, assignment.problems, unsolved):
        learner = source.learner
        name = f"{source.problem}/{learner.account}{source.language.suffix}"
        yield name, source.text.encode()

        who = (learner.account, learner.full_name, learner.student_id)
        when = local(source.submitted_at, course.time_zone).isoformat(timespec="seconds")
        counts = "yes" if source.counts else "no"
        index.append([name, *who, source.submission_id, when, source.verdict or "", counts])

    yield "index.csv", write_csv(index)


def _latest(session: Session, course: Course, assignment: Assignment) -> dict[tuple[int, str], str]:
    key = (kept_id(course.id), SubmissionRow.problem)
    newest = (
        select(func.max(SubmissionRow.number)).where(gradebook.counted(course, assignment)).group_by(*key)
    )
    rows = session.execute(select(*key, SubmissionRow.id).where(SubmissionRow.number.in_(newest)))
    return {(user_id, problem): submission_id for user_id, problem, submission_id in rows}
