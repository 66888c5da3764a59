"""What courses keep from a user: problems that are unlisted, and model solutions that are closed."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from store.clock import shared_now
from store.course_tables import AssignmentRow, CourseRole, ExtensionRow, MemberRow, TaskRow
from store.models import Role
from store.users import User


def hidden_problems(session: Session, user: User | None, unlisted_folders: Iterable[str]) -> set[str]:
    """`unlisted_folders` are the problems that ask to be hidden until some assignment of them opens.

    One course cannot hide a problem from another that has already been given it.
    """
    if user and user.role is Role.ADMIN:
        return set()

    is_member = (MemberRow.course_id == AssignmentRow.course_id) & (
        MemberRow.user_id == (user.id if user else 0)
    )
    tasks = session.execute(
        select(TaskRow.problem, TaskRow.unlisted, AssignmentRow.opens_at, MemberRow.role)
        .join_from(TaskRow, AssignmentRow)
        .outerjoin(MemberRow, is_member)
    ).all()

    moment = shared_now(session) if tasks else None
    is_staff = user is not None and user.is_staff
    waiting = set(unlisted_folders)
    held, given = set(), set()
    for problem, unlisted, opens_at, role in tasks:
        is_open = moment is not None and opens_at <= moment
        if is_open:
            waiting.discard(problem)
        elif unlisted:
            held.add(problem)
        if (role and is_open) or (role is CourseRole.INSTRUCTOR and is_staff):
            given.add(problem)

    # Instructors must see a new folder to assign it. From then on it is that course's.
    if is_staff:
        waiting &= {task.problem for task in tasks}
    return (waiting | held) - given


def solution_closed_until(session: Session, user: User, problem: str) -> datetime | None:
    """The problem's last deadline or extension in the courses where the user learns, if it is to come."""
    last_deadlines = session.execute(
        select(func.max(AssignmentRow.due_at), func.max(ExtensionRow.due_at))
        .join_from(TaskRow, AssignmentRow)
        .join(MemberRow, MemberRow.course_id == AssignmentRow.course_id)
        .outerjoin(ExtensionRow, ExtensionRow.assignment_id == AssignmentRow.id)
        .where(TaskRow.problem == problem, MemberRow.user_id == user.id, MemberRow.role == CourseRole.LEARNER)
    ).one()

    last = max(filter(None, last_deadlines), default=None)
    return last if last and last >= shared_now(session) else None
