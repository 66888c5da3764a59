"""CSV files for instructors. No cell in them can become a formula."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence

from sqlalchemy.orm import Session

from app.courses import gradebook, members
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.invitations import Invitation
from store.course_tables import CourseRole

# A spreadsheet that expects semicolons or tabs starts a new cell after one, whatever the quotes say.
_CELL_START = re.compile(r"(?:^|(?<=[;,\t\r\n]))(?=[\s\"]*([^\s\"]))")


def grades(session: Session, course: Course, assignments: Sequence[Assignment]) -> bytes:
    """A row for each learner, with a column for each problem, each assignment and the total."""
    learners = members.of_course(session, course.id, CourseRole.LEARNER)
    header: list[str | float] = ["Account", "Name", "Student ID"]
    rows: dict[int, list[str | float]] = {
        each.user_id: [each.account, each.full_name, each.student_id] for each in learners
    }
    totals = dict.fromkeys(rows, 0.0)

    for assignment in assignments:
        header += [
            f"{assignment.title}: {task.problem} ({_number(task.points)})" for task in assignment.tasks
        ]
        header += [f"{assignment.title} ({_number(assignment.points)})"]

        lines = {line.learner.user_id: line for line in gradebook.sheet(session, course, assignment).lines}
        for user_id in rows.keys() & lines.keys():
            rows[user_id] += [*(cell.points for cell in lines[user_id].cells), lines[user_id].points]
            totals[user_id] += lines[user_id].points

    header += [f"Total ({_number(sum(assignment.points for assignment in assignments))})"]
    return _csv([header, *([*row, totals[user_id]] for user_id, row in rows.items())])


def links(invitations: Iterable[Invitation], base_url: str) -> bytes:
    """For a mail merge."""
    rows = ([each.account, each.full_name, base_url.rstrip("/") + each.path] for each in invitations)
    return _csv([["Account", "Name", "Link"], *rows])


def _csv(rows: Iterable[Sequence[str | float]]) -> bytes:
    """With a byte-order mark, without which Excel does not read UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_inert(cell) if isinstance(cell, str) else _number(cell) for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def _number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def _inert(text: str) -> str:
    """An apostrophe makes a cell text. Full-width signs start formulas too, in some locales."""
    return _CELL_START.sub(
        lambda start: "'" * (unicodedata.normalize("NFKC", start[1]) in ("=", "+", "-", "@")), text
    )
