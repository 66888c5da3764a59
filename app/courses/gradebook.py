"""Grades. They are worked out from the submissions and the adjustments whenever they are asked for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from pydantic import Field
from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session, aliased

from app.courses import adjustments, assignments, attempt_limit, earlier_work, members
from app.courses.adjustments import Adjustment
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.members import Member
from app.courses.scoring import HAS_A_SCORE, VERDICT, Pending, Score, Scorer, Work, select_work
from grader.frozen import Frozen
from grader.results import Mode, Verdict
from store import model_times
from store.access import is_handed_in, kept_id
from store.course_tables import CourseRole, MemberRow, RegradeRow
from store.models import Status, SubmissionRow
from store.users import User

_BATCH_ROWS = 1000
_PRECEDENCE = tuple(Pending)
_PENDING = (
    "Null unless the points may still rise: the platform failed on a submission (ungraded), "
    "one is from outside the course and not handed in (withheld), one has no verdict yet (waiting), or the "
    "model has no time on its GPU yet (untimed)."
)

# Building this takes longer than running it.
_AUTHOR = aliased(MemberRow)
_IS_HANDED_IN = (
    exists()
    .where(
        _AUTHOR.user_id == SubmissionRow.user_id, _AUTHOR.role == CourseRole.LEARNER, is_handed_in(_AUTHOR)
    )
    .correlate_except(_AUTHOR)
)


class Cell(Frozen):
    problem: str
    points: float = Field(description="So far.")
    pending: Pending | None = Field(description=_PENDING)
    attempts: int = Field(description="Submits since the assignment opened.")
    waiting: int = Field(description="Those of them that have no verdict yet.")
    ungraded: int = Field(description="Those that the platform failed on. A regrade grades them.")
    best: Score | None = Field(description="The submission that earns the most, if one has a score.")
    attempts_left: int | None = Field(description="Null if the assignment has no limit.")
    override: Adjustment | None = Field(description="What takes the place of the best submission's points.")
    excused: bool

    @property
    def grade(self) -> float | None:
        return None if self.excused else self.points


class Line(Frozen):
    learner: Member
    due_at: datetime
    closes_at: datetime | None
    extended: bool
    cells: tuple[Cell, ...] = Field(description="In the order of the assignment's tasks.")
    points: float
    possible: float = Field(description="The points of the problems that the learner is not excused from.")
    pending: Pending | None = Field(description="The first of these reasons that one of its cells has.")
    excused: bool = Field(description="From all of its problems.")


class Sheet(Frozen):
    assignment: Assignment
    lines: tuple[Line, ...]


class Standing(Frozen):
    """One learner's grades in several assignments."""

    learner: Member
    lines: tuple[Line, ...]
    points: float
    possible: float
    pending: Pending | None

    @property
    def excused(self) -> bool:
        return bool(self.lines) and all(line.excused for line in self.lines)


def counted(
    course: Course, assignment: Assignment, learners: Sequence[Member] | None = None
) -> ColumnElement[bool]:
    """The submissions that belong to an assignment: all learners', or these ones'."""
    return _submitted(course, assignment, learners) & (SubmissionRow.status != Status.CANCELLED)


def attempted(
    course: Course, assignment: Assignment, learners: Sequence[Member] | None = None
) -> ColumnElement[bool]:
    """Under a limit, also those that were cancelled as they ran: their authors may have seen them fail."""
    if assignment.max_attempts is None:
        return counted(course, assignment, learners)

    has_begun = (SubmissionRow.status != Status.CANCELLED) | (SubmissionRow.attempts > 0)
    return _submitted(course, assignment, learners) & has_begun


def _submitted(
    course: Course, assignment: Assignment, learners: Sequence[Member] | None
) -> ColumnElement[bool]:
    everyone = select(MemberRow.user_id).filter_by(course_id=course.id, role=CourseRole.LEARNER)
    return (
        SubmissionRow.user_id.in_(everyone if learners is None else members.user_ids(learners))
        & SubmissionRow.problem.in_(assignment.problems)
        & (SubmissionRow.mode == Mode.SUBMIT)
        & (SubmissionRow.created_at >= assignment.opens_at)
        & _IS_HANDED_IN.where(_AUTHOR.course_id == course.id)
    )


def scorer(
    session: Session, course: Course, assignment: Assignment, learners: Sequence[Member] | None = None
) -> Scorer:
    """Of the work of these learners, or of all."""
    record = adjustments.history(session, assignment, learners)
    voids, extensions = adjustments.voids(record), assignments.extensions(session, assignment)
    submitted = attempted(course, assignment, learners)
    return Scorer(
        assignment=assignment,
        time_zone=course.time_zone,
        extensions=extensions,
        model_times=model_times.known(session, assignment.problems, _models_as_of(session, assignment)),
        overrides=adjustments.overrides(record),
        voids=voids,
        tally=attempt_limit.tally(session, course.id, assignment, submitted, voids, extensions),
    )


def _models_as_of(session: Session, assignment: Assignment) -> dict[str, datetime]:
    """A problem's author can edit its model at any time. Only the assignment's own regrade takes that up."""
    applied = select(RegradeRow.problem, func.max(RegradeRow.applied_at)).where(
        RegradeRow.assignment_id == assignment.id, RegradeRow.applied_at.is_not(None)
    )
    regraded = {problem: at for problem, at in session.execute(applied.group_by(RegradeRow.problem)) if at}
    return dict.fromkeys(assignment.problems, assignment.opens_at) | regraded


def sheet(
    session: Session, course: Course, assignment: Assignment, learners: Sequence[Member] | None = None
) -> Sheet:
    """For these learners, whose submissions alone are read, or for all."""
    if learners is None:
        learners = members.of_course(session, course.id, CourseRole.LEARNER)

    scoring = scorer(session, course, assignment, learners)
    belongs = counted(course, assignment, learners)
    withheld = earlier_work.withheld(session, course, assignment, learners)

    # In one statement, so that a submission that gets its verdict meanwhile is seen as one or the other.
    may_earn = VERDICT.is_(None) | (VERDICT == Verdict.INTERNAL_ERROR) | HAS_A_SCORE
    works = defaultdict(list)
    for work in map(
        Work._make, session.execute(select_work(course.id, assignment.id).where(belongs, may_earn))
    ):
        works[work.user_id, work.problem].append(work)

    columns = (kept_id(course.id), SubmissionRow.problem)
    tally = session.execute(select(*columns, func.count()).where(belongs).group_by(*columns))
    made = {(user_id, problem): count for user_id, problem, count in tally}

    def cell(key: tuple[int, str]) -> Cell:
        may_count = key in withheld and scoring.attempts_left(*key) != 0
        if_handed_in = scoring.ceiling(*key, withheld[key]) if may_count else 0
        return _cell(scoring, key, works[key], made.get(key, 0), if_handed_in)

    def line(learner: Member) -> Line:
        cells = tuple(cell((learner.user_id, problem)) for problem in assignment.problems)
        owed = [task for task, cell in zip(assignment.tasks, cells, strict=True) if not cell.excused]
        return Line(
            learner=learner,
            due_at=scoring.due_at(learner.user_id),
            closes_at=scoring.closes_at(learner.user_id),
            extended=learner.user_id in scoring.extensions,
            cells=cells,
            points=round(sum(cell.points for cell in cells), 2),
            possible=round(sum(task.points for task in owed), 2),
            pending=_foremost(cell.pending for cell in cells),
            excused=not owed,
        )

    return Sheet(assignment=assignment, lines=tuple(map(line, learners)))


def _cell(
    scoring: Scorer, key: tuple[int, str], works: Sequence[Work], made: int, if_handed_in: float
) -> Cell:
    """Of submissions that earn the same and solve as much, the earliest counts."""
    scored = (work for work in works if work.score and not scoring.barred(work))
    top = min(scored, key=lambda work: (-scoring.points(work), -work.score, work.created_at), default=None)
    best = scoring.score(top) if top else None
    points = best.points if best else 0

    reasons = [scoring.pending(work, points) for work in works]
    if if_handed_in > points:
        reasons.append(Pending.WITHHELD)

    if override := scoring.overrides.get(key):
        points, reasons = override.points_after or 0, []

    verdicts = [work.verdict for work in works]
    return Cell(
        problem=key[1],
        points=points,
        pending=_foremost(reasons),
        attempts=made,
        waiting=verdicts.count(None),
        ungraded=verdicts.count(Verdict.INTERNAL_ERROR),
        best=best,
        attempts_left=scoring.attempts_left(*key),
        override=override,
        excused=override is not None and override.points_after is None,
    )


def _foremost(reasons: Iterable[Pending | None]) -> Pending | None:
    return min(filter(None, reasons), key=_PRECEDENCE.index, default=None)


def sheet_for(session: Session, course: Course, assignment: Assignment, reader: User) -> Sheet:
    """A learner gets only their own line."""
    if course.staff:
        return sheet(session, course, assignment)

    learner = members.find(session, course.id, reader.id)
    return sheet(session, course, assignment, [learner] if learner else [])


def standings(
    session: Session, course: Course, listed: Sequence[Assignment], learners: Sequence[Member]
) -> list[Standing]:
    sheets = [sheet(session, course, assignment, learners) for assignment in listed]
    return [
        Standing(
            learner=learner,
            lines=tuple(lines),
            points=round(sum(line.points for line in lines), 2),
            possible=round(sum(line.possible for line in lines), 2),
            pending=_foremost(line.pending for line in lines),
        )
        for learner, *lines in zip(learners, *(each.lines for each in sheets), strict=True)
    ]


def totals(session: Session, course: Course, listed: Sequence[Assignment]) -> dict[int, float]:
    """By user id, to order a whole class by. It keeps only a number for each learner and problem."""
    found: dict[int, float] = defaultdict(float)
    for assignment in listed:
        scoring = scorer(session, course, assignment)
        scored = select_work(course.id, assignment.id).where(counted(course, assignment), HAS_A_SCORE)

        best: dict[tuple[int, str], float] = defaultdict(float)
        rows = session.connection().execute(scored, execution_options={"yield_per": _BATCH_ROWS})
        for work in map(Work._make, rows):
            best[work.user_id, work.problem] = max(best[work.user_id, work.problem], scoring.points(work))

        best |= {key: override.points_after or 0 for key, override in scoring.overrides.items()}
        for (user_id, _), points in best.items():
            found[user_id] = round(found[user_id] + points, 2)
    return dict(found)


def attempts(
    session: Session, course: Course, assignment: Assignment, learner: Member
) -> dict[str, list[Score]]:
    """Each of a learner's submissions with what it earns, by problem, the newest first."""
    scoring = scorer(session, course, assignment, [learner])
    query = select_work(course.id, assignment.id).where(attempted(course, assignment, [learner]))

    found: dict[str, list[Score]] = {problem: [] for problem in assignment.problems}
    for row in session.execute(query.order_by(SubmissionRow.number.desc())):
        found[row.problem].append(scoring.score(Work(*row)))
    return found
