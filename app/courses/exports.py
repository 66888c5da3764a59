"""Grades as a file: with every detail, or laid out as one learning management system imports them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import count
from typing import NamedTuple

from sqlalchemy.orm import Session

from app.courses import gradebook, members
from app.courses.assignments import Assignment, of_course
from app.courses.courses import Course
from app.courses.gradebook import Cell, Line, Standing
from app.courses.headings import heading, numbers
from app.courses.members import Member
from app.courses.spreadsheets import Row, number, write_csv
from store.clock import shared_now
from store.course_tables import CourseRole

_BATCH_LEARNERS = 500
_EXCUSED = "EX"

_CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
_CANVAS_TOTAL = re.compile("(Current|Final|Override) (Score|Points|Grade)")


class Format(StrEnum):
    FULL = "full"
    CANVAS = "canvas"
    MOODLE = "moodle"
    BRIGHTSPACE = "brightspace"
    BLACKBOARD = "blackboard"


class _Columns(NamedTuple):
    shown: Sequence[Assignment]
    of_course: Sequence[Assignment]
    numbers: Mapping[int, int]

    def titles(self, safe: Callable[[str], str] = str, reserved: Sequence[str] = ()) -> list[str]:
        """No two of a course's are alike, since a column is found by its heading."""
        titles: dict[int, str] = {}
        for assignment in sorted(self.of_course, key=lambda each: each.id):
            title = safe(assignment.title)
            first = self.numbers.get(assignment.id, 1) + (title in reserved)
            choices = (heading(title, place) for place in count(first))
            titles[assignment.id] = next(
                each for each in choices if each not in (*reserved, *titles.values())
            )
        return [titles[assignment.id] for assignment in self.shown]


class _Marks(NamedTuple):
    """A learner's grade in each assignment, out of its full points."""

    learner: Member
    grades: Row

    def spelled(self, missing: str) -> Row:
        """For a system that cannot import an excuse."""
        return [missing if isinstance(grade, str) else grade for grade in self.grades]


def grades(
    session: Session, course: Course, assignments: Sequence[Assignment], layout: Format = Format.FULL
) -> bytes:
    everything = list({each.id: each for each in (*of_course(session, course), *assignments)}.values())
    columns = _Columns(assignments, everything, numbers(session, course.id))
    if layout is Format.FULL:
        return write_csv(_full(columns, _standings(session, course, assignments)))

    # An LMS would take a column of zeros for grades, and show learners a title that is still secret.
    now = shared_now(session)
    opened = [each for each in assignments if each.opens_at <= now]
    marks = [
        _Marks(standing.learner, list(map(_scaled, opened, standing.lines)))
        for standing in _standings(session, course, opened)
    ]
    columns = columns._replace(shown=opened)
    return write_csv(_LAYOUTS[layout](columns, marks), quote_all=layout is Format.BLACKBOARD)


def _standings(session: Session, course: Course, assignments: Sequence[Assignment]) -> Iterator[Standing]:
    learners = members.of_course(session, course.id, CourseRole.LEARNER)
    for start in range(0, len(learners), _BATCH_LEARNERS):
        yield from gradebook.standings(
            session, course, assignments, learners[start : start + _BATCH_LEARNERS]
        )


def _grade(part: Cell | Line | Standing) -> str | float:
    """Empty is "no grade yet" to whatever imports the file, where 0 is a grade."""
    if part.excused:
        return _EXCUSED
    return "" if part.pending and not part.points else part.points


def _scaled(assignment: Assignment, line: Line) -> str | float:
    """An LMS has one maximum for everyone, also for a learner who is excused from some of the problems."""
    grade = _grade(line)
    if isinstance(grade, str) or not assignment.points:
        return grade
    return grade * assignment.points / line.possible if line.possible else _EXCUSED


def _full(columns: _Columns, standings: Iterable[Standing]) -> list[Row]:
    """A column for each problem, each assignment and the total. The last two are left out while empty."""
    header = ["Account", "Name", "Student ID"]
    assignments, titles = columns.shown, columns.titles()
    for title, assignment in zip(titles, assignments, strict=True):
        header += [f"{title}: {task.problem} ({number(task.points)})" for task in assignment.tasks]
        header += [f"{title} ({number(assignment.points)})"]
    header += [f"Total ({number(sum(assignment.points for assignment in assignments))})"]

    rows: list[Row] = []
    for standing in standings:
        learner, lines = standing.learner, standing.lines
        points = [grade for line in lines for grade in (*map(_grade, line.cells), _grade(line))]
        out_of = standing.possible if any(cell.excused for line in lines for cell in line.cells) else ""
        pending = ". ".join(
            f"{title}: {cell.problem} ({cell.pending.label})"
            for title, line in zip(titles, lines, strict=True)
            for cell in line.cells
            if cell.pending
        )
        who = (learner.account, learner.full_name, learner.student_id)
        rows.append([*who, *points, _grade(standing), out_of, pending])

    used = [place for place in (-2, -1) if any(row[place] != "" for row in rows)]
    return [[*row[:-2], *(row[place] for place in used)] for row in ([*header, "Out of", "Pending"], *rows)]


def _canvas(columns: _Columns, marks: Sequence[_Marks]) -> Iterator[Row]:
    """Canvas looks for a learner by SIS User ID, then by login, then by name."""

    def safe(title: str) -> str:
        """Canvas reads a final "(2)" as an assignment's id, and drops a column that looks like a total."""
        return _CANVAS_TOTAL.sub(lambda total: total[0].capitalize(), re.sub(r"\((\d+)\)$", r"[\1]", title))

    yield [*_CANVAS_COLUMNS, *columns.titles(safe, _CANVAS_COLUMNS)]
    yield ["Points Possible", "", "", "", "", *(each.points for each in columns.shown)]
    for learner, points in marks:
        yield [learner.name, "", learner.student_id, learner.account, "", *points]


def _moodle(columns: _Columns, marks: Sequence[_Marks]) -> Iterator[Row]:
    """The instructor picks the column to match by, so only complete ones are offered.

    Moodle gives the grades of a row that has nothing there to the learner above.
    """
    keys: dict[str, Callable[[Member], str]] = {
        "Username": lambda learner: learner.account.lower(),
        "Email address": lambda learner: learner.account if "@" in learner.account else "",
        "ID number": lambda learner: learner.student_id,
    }
    keys = {name: key for name, key in keys.items() if all(key(each.learner) for each in marks)}

    yield [*keys, "Name", *columns.titles()]
    for each in marks:
        yield [*(key(each.learner) for key in keys.values()), each.learner.full_name, *each.spelled("-")]


def _brightspace(columns: _Columns, marks: Sequence[_Marks]) -> Iterator[Row]:
    titles = columns.titles(lambda title: title.replace("<", "(").replace(">", ")"))
    headings = (
        f"{title} Points Grade <Numeric MaxPoints:{number(each.points)}>"
        for title, each in zip(titles, columns.shown, strict=True)
    )

    yield ["OrgDefinedId", "Username", *headings, "End-of-Line Indicator"]
    for each in marks:
        learner = each.learner
        yield [learner.student_id and f"#{learner.student_id}", f"#{learner.account}", *each.spelled(""), "#"]


def _blackboard(columns: _Columns, marks: Sequence[_Marks]) -> Iterator[Row]:
    """It matches by Username alone. What follows a "|" in a heading is the id of a column."""
    titles = columns.titles(lambda title: title.replace("|", "/"))
    headings = (
        f"{title} [Total Pts: {number(each.points)} Score]"
        for title, each in zip(titles, columns.shown, strict=True)
    )

    yield ["Last Name", "First Name", "Username", "Student ID", *headings]
    for each in marks:
        first, _, last = each.learner.full_name.rpartition(" ")
        yield [last, first, each.learner.account, each.learner.student_id, *each.spelled("")]


_LAYOUTS = {
    Format.CANVAS: _canvas,
    Format.MOODLE: _moodle,
    Format.BRIGHTSPACE: _brightspace,
    Format.BLACKBOARD: _blackboard,
}
