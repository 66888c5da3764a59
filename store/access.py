"""Whose business a submission is.

An instructor can enrol any account by a roster, and can backdate an assignment. So neither gives a course
the work that its author did outside of it: only the author can.
"""

from datetime import datetime
from functools import cache

from sqlalchemy import ColumnElement, SQLColumnExpression, and_, case, exists, func, select, true
from sqlalchemy.orm import aliased

from store.course_tables import (
    AssignmentRow,
    CourseRole,
    CourseRow,
    ForeignWorkRow,
    MemberRow,
    MergeRow,
    RemovalRow,
    TaskRow,
)
from store.models import Role, SubmissionRow
from store.users import User

_READER = aliased(MemberRow)


def staff_roles(user: User | None) -> tuple[CourseRole, ...]:
    """Those that put this user on a course's staff. Any account can assist, but not any can teach."""
    if user and user.is_staff:
        return CourseRole.ASSISTANT, CourseRole.INSTRUCTOR
    return (CourseRole.ASSISTANT,)


def kept_id(
    course_id: SQLColumnExpression[int] | int,
    user_id: SQLColumnExpression[int | None] = SubmissionRow.user_id,
) -> ColumnElement[int]:
    """Whom the course credits with an account's work: the account, unless it is merged into another."""
    kept = select(MergeRow.kept_id).where(MergeRow.course_id == course_id, MergeRow.user_id == user_id)
    return func.coalesce(kept.correlate_except(MergeRow).scalar_subquery(), user_id)


def readable_by(reader: User) -> ColumnElement[bool]:
    """Its author and the admins may read it, and so may the staff of a course that it is for.

    So may an account that this course has merged with its author's.
    """
    if reader.role is Role.ADMIN:
        return true()

    in_a_course = exists().where(_READER.user_id == reader.id, _is_open_to_a_member(staff_roles(reader)))
    return (SubmissionRow.user_id == reader.id) | in_a_course


@cache
def _is_open_to_a_member(staff: tuple[CourseRole, ...]) -> ColumnElement[bool]:
    """Built once, since that takes many times as long as the query."""
    member, author = _READER, aliased(MemberRow)
    is_same_learner = kept_id(member.course_id, member.user_id) == kept_id(author.course_id, author.user_id)
    return and_(
        member.role.in_(staff) | is_same_learner,
        ~member.awaits_link,
        author.course_id == member.course_id,
        author.user_id == SubmissionRow.user_id,
        author.role == CourseRole.LEARNER,
        _was_assigned(author),
        is_handed_in(author),
    )


def is_handed_in(author: type[MemberRow]) -> ColumnElement[bool]:
    """Whether the course of this membership may have the submission, if an assignment asks for it."""
    is_foreign = exists().where(
        ForeignWorkRow.submission_number == SubmissionRow.number, ForeignWorkRow.course_id == author.course_id
    )
    is_shared = author.shared_at.is_not(None) & ~is_foreign.correlate_except(ForeignWorkRow)
    return (_was_enrolled(author) | is_shared) & ~_was_archived(author)


def handed_in_at(author: type[MemberRow]) -> ColumnElement[datetime]:
    """When the course of this membership got a submission that it has."""
    came_later = ~_was_enrolled(author) & (author.shared_at > SubmissionRow.created_at)
    return case((came_later, author.shared_at), else_=SubmissionRow.created_at)


def is_withheld(author: type[MemberRow]) -> ColumnElement[bool]:
    """Whether only its author's consent keeps the submission from being handed in."""
    is_from_outside = ~_was_enrolled(author) & ~was_for_another_course(author)
    return author.shared_at.is_(None) & is_from_outside & ~_was_archived(author)


def _was_archived(author: type[MemberRow]) -> ColumnElement[bool]:
    had_ended = exists().where(
        CourseRow.id == author.course_id, CourseRow.archived_at <= SubmissionRow.created_at
    )
    return had_ended.correlate_except(CourseRow)


def _was_enrolled(author: type[MemberRow]) -> ColumnElement[bool]:
    was_away = exists().where(
        RemovalRow.course_id == author.course_id,
        RemovalRow.user_id == author.user_id,
        RemovalRow.removed_at <= SubmissionRow.created_at,
        RemovalRow.returned_at > SubmissionRow.created_at,
    )
    return (author.joined_at <= SubmissionRow.created_at) & ~was_away.correlate_except(RemovalRow)


def _was_assigned(author: type[MemberRow]) -> ColumnElement[bool]:
    assignment, task = aliased(AssignmentRow), aliased(TaskRow)
    was_assigned = exists().where(
        assignment.course_id == author.course_id,
        assignment.opens_at <= SubmissionRow.created_at,
        task.assignment_id == assignment.id,
        task.problem == SubmissionRow.problem,
    )
    return was_assigned.correlate_except(assignment, task)


def was_for_another_course(here: type[MemberRow]) -> ColumnElement[bool]:
    """Whether it was made for an assignment elsewhere, before its author first joined this course."""
    there = aliased(MemberRow)
    was_for_there = exists().where(
        there.user_id == here.user_id,
        there.joined_at < here.joined_at,
        there.shared_at.is_not(None) | _was_enrolled(there),
        _was_assigned(there),
        ~_was_archived(there),
    )
    return (here.joined_at > SubmissionRow.created_at) & was_for_there.correlate_except(there)
