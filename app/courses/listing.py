"""What courses keep from a user: problems that are unlisted, and model solutions that are closed.

A built-in problem and its model are public in the repository, so a course keeps them only from its own
learners. An instructor's problem is kept from the whole site, since anyone can make a second account.
"""

from collections.abc import Collection
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy import ColumnElement, false, func, select
from sqlalchemy.orm import Session

from app.courses.times import days_late
from grader.problems import Problem
from grader.problems.catalog import BUILT_IN_PROBLEMS
from store.access import kept_id, staff_roles
from store.clock import shared_now
from store.course_tables import AssignmentRow, CourseRole, CourseRow, ExtensionRow, MemberRow, TaskRow
from store.models import Role
from store.upload_tables import UploadedProblemRow
from store.users import User


class ModelAccess(Enum):
    OPEN = auto()
    ONCE_SOLVED = auto()
    CLOSED = auto()


def hidden_problems(session: Session, user: User | None, problems: Collection[Problem]) -> set[str]:
    """The slugs that the user may not know of, among `problems` and among those that are assigned.

    One course cannot hide a problem from another that has already been given it.
    """
    if user and user.role is Role.ADMIN:
        return set()

    tasks = session.execute(
        select(TaskRow.problem, TaskRow.unlisted, AssignmentRow.opens_at, MemberRow.role)
        .join_from(TaskRow, AssignmentRow)
        .outerjoin(MemberRow, _is_member(user))
    ).all()

    moment = shared_now(session) if tasks else None
    is_staff = user is not None and user.is_staff
    by_slug = {problem.slug: problem for problem in problems}
    waiting = {problem.slug for problem in problems if problem.spec.unlisted}
    held, given = set(), set()
    for slug, unlisted, opens_at, role in tasks:
        is_open = moment is not None and opens_at <= moment
        if is_open:
            waiting.discard(slug)
        elif unlisted and (role or not (slug in by_slug and _is_built_in(by_slug[slug]))):
            held.add(slug)
        if (role and is_open) or role in staff_roles(user):
            given.add(slug)

    # Instructors must see a new folder to assign it. From then on it is that course's.
    if is_staff:
        waiting &= {task.problem for task in tasks}
    hidden = (waiting | held) - given

    if hidden and user and is_staff:
        hidden -= set(session.scalars(select(UploadedProblemRow.slug).filter_by(owner_id=user.id)))
    return hidden


def is_unlisted(session: Session, user: User, problem: Problem) -> bool:
    """For those who teach: whether it is hidden from strangers, or from their own learners."""
    if not user.is_staff:
        return False

    waits_in_own_course = (
        select(TaskRow)
        .join(AssignmentRow)
        .join(MemberRow, _is_member(user) & (MemberRow.role == CourseRole.INSTRUCTOR))
        .where(
            TaskRow.problem == problem.slug, TaskRow.unlisted, AssignmentRow.opens_at > shared_now(session)
        )
    )
    is_hidden_from_strangers = problem.slug in hidden_problems(session, None, [problem])
    return is_hidden_from_strangers or bool(session.scalar(select(waits_in_own_course.exists())))


def model_access(session: Session, user: User | None, problem: Problem) -> ModelAccess:
    if user and user.role is Role.ADMIN:
        return ModelAccess.OPEN

    roles = _roles(session, user, problem.slug)

    # This comes first, or an instructor who learns elsewhere could open it by assigning it.
    if CourseRole.LEARNER in roles.where_it_earns:
        return ModelAccess.CLOSED
    if any(role in staff_roles(user) for role in roles.everywhere):
        return ModelAccess.OPEN
    if roles.where_it_earns and not _is_built_in(problem):
        return ModelAccess.CLOSED
    return ModelAccess.ONCE_SOLVED


def limits_attempts(session: Session, user: User, slug: str) -> bool:
    """Whether an assignment that can still earn the user points limits the attempts at this problem."""
    kept = kept_id(MemberRow.course_id, MemberRow.user_id)
    rows = session.execute(
        select(AssignmentRow, ExtensionRow.due_at, CourseRow.time_zone)
        .join_from(TaskRow, AssignmentRow)
        .join(CourseRow, CourseRow.id == AssignmentRow.course_id)
        .join(MemberRow, _is_member(user) & (MemberRow.role == CourseRole.LEARNER))
        .outerjoin(
            ExtensionRow, (ExtensionRow.assignment_id == AssignmentRow.id) & (ExtensionRow.user_id == kept)
        )
        .where(
            TaskRow.problem == slug, AssignmentRow.max_attempts.is_not(None), CourseRow.archived_at.is_(None)
        )
    )
    moment = shared_now(session)
    return any(
        assignment.opens_at <= moment and _can_earn(assignment, extension, time_zone, moment)
        for assignment, extension, time_zone in rows
    )


def earns_elsewhere(session: Session, user: User, slug: str) -> bool:
    """Whether the problem can still earn points in a course that this user does not teach."""
    return any(role is not CourseRole.INSTRUCTOR for role in _roles(session, user, slug).where_it_earns)


class _Roles(NamedTuple):
    """A user's, or None, in the course of each assignment that sets a problem."""

    everywhere: list[CourseRole | None]
    where_it_earns: list[CourseRole | None]


def _roles(session: Session, user: User | None, slug: str) -> _Roles:
    last_extension = (
        select(func.max(ExtensionRow.due_at)).where(ExtensionRow.assignment_id == AssignmentRow.id)
    ).scalar_subquery()
    rows = session.execute(
        select(AssignmentRow, last_extension, CourseRow, MemberRow.role)
        .join_from(TaskRow, AssignmentRow)
        .join(CourseRow, CourseRow.id == AssignmentRow.course_id)
        .outerjoin(MemberRow, _is_member(user))
        .where(TaskRow.problem == slug)
    ).all()

    moment = shared_now(session)
    where_it_earns: list[CourseRole | None] = [
        role
        for assignment, extension, course, role in rows
        if not course.archived_at and _can_earn(assignment, extension, course.time_zone, moment)
    ]

    return _Roles([row.role for row in rows], where_it_earns)


def _can_earn(
    assignment: AssignmentRow, extension: datetime | None, time_zone: str, moment: datetime
) -> bool:
    """Now or once it opens, for the learner with the latest deadline."""
    due_at = max(assignment.due_at, extension or assignment.due_at)
    if assignment.closes_at and moment > max(assignment.closes_at, due_at):
        return False
    return days_late(moment, due_at, time_zone) * assignment.late_percent < 100


def _is_member(user: User | None) -> ColumnElement[bool]:
    if user is None:
        return false()
    is_in_role = (MemberRow.role == CourseRole.LEARNER) | ~MemberRow.awaits_link
    return (MemberRow.course_id == AssignmentRow.course_id) & (MemberRow.user_id == user.id) & is_in_role


def _is_built_in(problem: Problem) -> bool:
    """An unlisted folder that was put among them is an instructor's all the same."""
    return problem.folder.parent == BUILT_IN_PROBLEMS and not problem.spec.unlisted
