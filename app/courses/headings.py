"""What an assignment's column is called in an export.

An LMS finds a column by its heading. So an assignment gets its number with its title, and keeps it whatever
becomes of its namesakes.
"""

from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from store.course_tables import AssignmentRow

# What one export or another spells alike.
_ALIKE = str.maketrans("[]<>|", "()()/")


def heading(title: str, number: int) -> str:
    return title if number == 1 else f"{title} #{number}"


def number_for(session: Session, course_id: int, title: str, assignment_id: int | None) -> int:
    """The one that the assignment has with this title, or else the first that is free in its course."""
    row = AssignmentRow
    taken = set()
    for each in session.execute(select(row.id, row.title, row.title_number).filter_by(course_id=course_id)):
        if each.id != assignment_id:
            taken.add(_folded(heading(each.title, each.title_number)))
        elif each.title == title:
            return int(each.title_number)
    return next(number for number in count(1) if _folded(heading(title, number)) not in taken)


def numbers(session: Session, course_id: int) -> dict[int, int]:
    """By the assignments' ids."""
    own = select(AssignmentRow.id, AssignmentRow.title_number).filter_by(course_id=course_id)
    return dict(session.execute(own).all())


def _folded(text: str) -> str:
    return text.translate(_ALIKE).casefold()
