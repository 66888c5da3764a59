"""Who may read a submission."""

from sqlalchemy import ColumnElement, exists, true
from sqlalchemy.orm import QueryableAttribute, aliased

from store.course_tables import AssignmentRow, CourseRole, MemberRow, TaskRow
from store.models import Role, SubmissionRow
from store.users import User


def readable_by(reader: User) -> ColumnElement[bool]:
    """Its author and the admins may. So may an instructor, unless it is another course's business."""
    is_own = SubmissionRow.user_id == reader.id
    if reader.role is Role.LEARNER:
        return is_own
    if reader.role is Role.ADMIN:
        return true()

    teacher, author = aliased(MemberRow), aliased(MemberRow)
    is_for_their_course = exists().where(
        teacher.user_id == reader.id,
        teacher.role == CourseRole.INSTRUCTOR,
        author.course_id == teacher.course_id,
        author.user_id == SubmissionRow.user_id,
        AssignmentRow.course_id == teacher.course_id,
        AssignmentRow.opens_at <= SubmissionRow.created_at,
        TaskRow.assignment_id == AssignmentRow.id,
        TaskRow.problem == SubmissionRow.problem,
        ~was_for_another_course(teacher.course_id),
    )
    is_in_no_course = ~exists().where(author.user_id == SubmissionRow.user_id)
    is_assigned = exists().where(TaskRow.problem == SubmissionRow.problem)
    return is_own | is_for_their_course | (is_in_no_course & ~is_assigned)


def was_for_another_course(course_id: int | QueryableAttribute[int]) -> ColumnElement[bool]:
    """Whether it was made for an assignment elsewhere, before its author joined this course.

    Without this, any instructor could reach it by enrolling the author and backdating an assignment.
    """
    here, there = aliased(MemberRow), aliased(MemberRow)
    assignment, task = aliased(AssignmentRow), aliased(TaskRow)
    return (
        exists()
        .where(
            here.course_id == course_id,
            here.user_id == SubmissionRow.user_id,
            here.joined_at > SubmissionRow.created_at,
            there.user_id == here.user_id,
            there.joined_at < here.joined_at,
            assignment.course_id == there.course_id,
            assignment.opens_at <= SubmissionRow.created_at,
            task.assignment_id == assignment.id,
            task.problem == SubmissionRow.problem,
        )
        .correlate_except(here, there, assignment, task)
    )
