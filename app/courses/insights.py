"""Where a class is stuck, problem by problem."""

from collections import defaultdict
from typing import Any

from pydantic import Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from app.courses import gradebook, members
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.scoring import VERDICT
from grader.frozen import Frozen
from grader.results import Verdict
from store import outcomes
from store.access import kept_id
from store.models import SubmissionRow

_LISTED = 5


class Obstacle(Frozen):
    name: str
    learners: int = Field(description="How many have met it. One who meets it often counts once.")
    submissions: int
    example_id: str = Field(description="One submission that shows it.")


class Insight(Frozen):
    problem: str
    learners: int
    tried: int
    solved: int = Field(description="Learners with an accepted submission, whatever it earns.")
    failing_cases: tuple[Obstacle, ...] = Field(description="The commonest first, like the next two.")
    causes: tuple[Obstacle, ...]
    verdicts: tuple[Obstacle, ...]


def of_assignment(session: Session, course: Course, assignment: Assignment) -> list[Insight]:
    """Failures of the platform are left out."""
    judged = (
        select(SubmissionRow.problem)
        .select_from(outcomes.submissions_for(assignment.id))
        .where(gradebook.counted(course, assignment), VERDICT != Verdict.INTERNAL_ERROR)
    )
    is_accepted = VERDICT == Verdict.ACCEPTED

    learners = members.count_learners(session, course.id)
    tried, solved = _learners(session, course, judged), _learners(session, course, judged.where(is_accepted))
    cases, causes, verdicts = (
        _obstacles(session, course, judged.where(~is_accepted), column)
        for column in ("failing_case", "cause", "verdict")
    )
    return [
        Insight(
            problem=problem,
            learners=learners,
            tried=tried.get(problem, 0),
            solved=solved.get(problem, 0),
            failing_cases=tuple(cases[problem][:_LISTED]),
            causes=tuple(causes[problem][:_LISTED]),
            verdicts=tuple(verdicts[problem]),
        )
        for problem in assignment.problems
    ]


def _learners(session: Session, course: Course, which: Select[Any]) -> dict[str, int]:
    query = which.add_columns(func.count(kept_id(course.id).distinct()))
    return dict(session.execute(query.group_by(SubmissionRow.problem)).all())


def _obstacles(
    session: Session, course: Course, which: Select[Any], column: str
) -> dict[str, list[Obstacle]]:
    name, learners = outcomes.column(column), func.count(kept_id(course.id).distinct())
    query = (
        which.add_columns(name, learners, func.count(), func.max(SubmissionRow.id))
        .where(name.is_not(None))
        .group_by(SubmissionRow.problem, name)
        .order_by(learners.desc(), func.count().desc(), name)
    )

    found = defaultdict(list)
    for problem, *values in session.execute(query):
        found[problem].append(Obstacle(**dict(zip(Obstacle.model_fields, values, strict=True))))
    return found
