"""The tables behind `app.courses`. A change here needs a migration in store/migrations/versions."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, ForeignKeyConstraint, Index, String, false
from sqlalchemy.orm import Mapped, mapped_column

from grader.results import Clock, Verdict
from store.columns import RowNumber, now, spelled_out
from store.models import Base


class CourseRole(StrEnum):
    LEARNER = "learner"
    ASSISTANT = "assistant"
    INSTRUCTOR = "instructor"


# These ids are in addresses, and a page that was left open must not reach a deleted one's successor.
_IDS_ARE_NOT_REUSED = {"sqlite_autoincrement": True}


def _part_of(column: str) -> ForeignKey:
    return ForeignKey(column, ondelete="CASCADE")


def _of_member(table: str, column: str) -> ForeignKeyConstraint:
    member = ["members.course_id", "members.user_id"]
    return ForeignKeyConstraint(["course_id", column], member, f"fk_{table}_{column}", ondelete="CASCADE")


class CourseRow(Base):
    __tablename__ = "courses"
    __table_args__ = _IDS_ARE_NOT_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    time_zone: Mapped[str]
    join_code: Mapped[str | None] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    revision: Mapped[int] = mapped_column(server_default="1")
    archived_at: Mapped[datetime | None]


class MemberRow(Base):
    """Someone who is in the course now."""

    __tablename__ = "members"

    course_id: Mapped[int] = mapped_column(_part_of("courses.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(_part_of("users.id"), primary_key=True, index=True)
    role: Mapped[CourseRole] = mapped_column(spelled_out(CourseRole))
    full_name: Mapped[str] = mapped_column(default="")
    student_id: Mapped[str] = mapped_column(default="")
    joined_at: Mapped[datetime] = mapped_column(default=now)
    """For the first time."""

    shared_at: Mapped[datetime | None]
    """When they agreed that the course gets what they submitted while they were not in it."""

    awaits_link: Mapped[bool] = mapped_column(server_default=false())
    """Another course's link claimed the account, which sees nothing of this course until it shows its own."""


class MergeRow(Base):
    """A learner's second account. Its work counts for the account that is kept, in this course alone."""

    __tablename__ = "merges"
    __table_args__ = (_of_member("merges", "user_id"), _of_member("merges", "kept_id"))

    course_id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(primary_key=True)
    kept_id: Mapped[int]


class RemovalRow(Base):
    """A member's time out of a course, with what they get back on returning."""

    __tablename__ = "removals"

    course_id: Mapped[int] = mapped_column(_part_of("courses.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(_part_of("users.id"), primary_key=True)
    removed_at: Mapped[datetime] = mapped_column(primary_key=True)
    returned_at: Mapped[datetime | None]
    full_name: Mapped[str]
    student_id: Mapped[str]
    joined_at: Mapped[datetime]
    shared_at: Mapped[datetime | None]
    kept_id: Mapped[int | None]
    """The account that it was merged into, which left with it."""


class ForeignWorkRow(Base):
    """A submission that was another course's when its author handed their earlier work in to this one."""

    __tablename__ = "foreign_work"

    submission_number: Mapped[int] = mapped_column(
        RowNumber, _part_of("submissions.number"), primary_key=True
    )
    course_id: Mapped[int] = mapped_column(_part_of("courses.id"), primary_key=True)


class InvitationRow(Base):
    """The link with which an account that a roster made gets its first password."""

    __tablename__ = "invitations"

    user_id: Mapped[int] = mapped_column(_part_of("users.id"), primary_key=True)
    course_id: Mapped[int] = mapped_column(_part_of("courses.id"), primary_key=True)
    secret_hash: Mapped[str] = mapped_column(String(64), unique=True)
    expires_at: Mapped[datetime]


class AssignmentRow(Base):
    __tablename__ = "assignments"
    __table_args__ = _IDS_ARE_NOT_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    course_id: Mapped[int] = mapped_column(_part_of("courses.id"), index=True)
    title: Mapped[str]
    title_number: Mapped[int] = mapped_column(server_default="1")
    """In exports, it tells the assignment from others of its course with that title."""

    opens_at: Mapped[datetime]
    due_at: Mapped[datetime]
    late_percent: Mapped[float]
    speed_percent: Mapped[float]
    speed_ratio: Mapped[float]
    interpreter_counts: Mapped[bool]
    revision: Mapped[int] = mapped_column(server_default="1")
    closes_at: Mapped[datetime | None]
    max_attempts: Mapped[int | None]
    origin_id: Mapped[int | None]
    """Of a copy from another course, the first of its line, by which the links in an LMS know them all."""


class TaskRow(Base):
    """A problem in an assignment."""

    __tablename__ = "tasks"

    assignment_id: Mapped[int] = mapped_column(_part_of("assignments.id"), primary_key=True)
    problem: Mapped[str] = mapped_column(primary_key=True)
    place: Mapped[int]
    points: Mapped[float]
    unlisted: Mapped[bool]


class ExtensionRow(Base):
    __tablename__ = "extensions"

    assignment_id: Mapped[int] = mapped_column(_part_of("assignments.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(_part_of("users.id"), primary_key=True)
    due_at: Mapped[datetime]


class RegradeRow(Base):
    __tablename__ = "regrades"
    __table_args__ = _IDS_ARE_NOT_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    assignment_id: Mapped[int] = mapped_column(_part_of("assignments.id"), index=True)
    problem: Mapped[str]
    problem_version: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    applied_at: Mapped[datetime | None]


class RegradeItemRow(Base):
    """A submission, and the copy of it that is graded in the background."""

    __tablename__ = "regrade_items"

    regrade_id: Mapped[int] = mapped_column(_part_of("regrades.id"), primary_key=True)
    submission_number: Mapped[int] = mapped_column(
        RowNumber, ForeignKey("submissions.number"), primary_key=True
    )
    copy_number: Mapped[int] = mapped_column(RowNumber, ForeignKey("submissions.number"))
    earlier_verdict: Mapped[Verdict]


class OutcomeRow(Base):
    """One of a regraded submission's results, as far as grades need it. See `store.outcomes`."""

    __tablename__ = "outcomes"

    id: Mapped[int] = mapped_column(RowNumber, primary_key=True)
    submission_number: Mapped[int] = mapped_column(RowNumber, _part_of("submissions.number"), index=True)
    assignment_id: Mapped[int | None] = mapped_column(_part_of("assignments.id"), index=True)
    """Whose regrade gave it. None for the result that the first regrade replaced."""

    problem_version: Mapped[str]
    verdict: Mapped[Verdict]
    gpu: Mapped[str | None]
    clock: Mapped[Clock | None]
    median_us: Mapped[float | None]
    ranked: Mapped[bool]
    failing_case: Mapped[str | None]
    cause: Mapped[str | None]
    partial_score: Mapped[float | None]


class Action(StrEnum):
    SET = "set"
    EXCUSED = "excused"
    CLEARED = "cleared"
    VOIDED = "voided"
    RESTORED = "restored"
    REGRADED = "regraded"


class AdjustmentRow(Base):
    """What was done to a learner's grade for a problem. Rows are only added, and the latest holds."""

    __tablename__ = "adjustments"
    __table_args__ = (Index(None, "assignment_id", "user_id"),)

    id: Mapped[int] = mapped_column(RowNumber, primary_key=True)
    assignment_id: Mapped[int] = mapped_column(_part_of("assignments.id"))
    user_id: Mapped[int] = mapped_column(_part_of("users.id"))
    problem: Mapped[str]
    action: Mapped[Action] = mapped_column(spelled_out(Action))
    points_before: Mapped[float | None]
    points_after: Mapped[float | None]
    """None, like the one before, stands for excused."""

    is_whole: Mapped[bool] = mapped_column(server_default=false())
    """An excuse that left the learner no problem to do. It extends to those that the assignment gains."""

    submission_number: Mapped[int | None] = mapped_column(
        RowNumber, _part_of("submissions.number"), index=True
    )
    regrade_id: Mapped[int | None] = mapped_column(ForeignKey("regrades.id", ondelete="SET NULL"))
    comment: Mapped[str] = mapped_column(default="")
    made_by: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"))
    """The grade outlasts the account of whoever gave it."""

    made_at: Mapped[datetime]


class LineCommentRow(Base):
    __tablename__ = "line_comments"
    __table_args__ = _IDS_ARE_NOT_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    assignment_id: Mapped[int] = mapped_column(_part_of("assignments.id"), index=True)
    submission_number: Mapped[int] = mapped_column(RowNumber, _part_of("submissions.number"), index=True)
    line: Mapped[int]
    text: Mapped[str]
    made_by: Mapped[int] = mapped_column(_part_of("users.id"))
    made_at: Mapped[datetime]
