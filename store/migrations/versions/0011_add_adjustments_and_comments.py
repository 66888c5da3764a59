"""Add an assignment's last date and limit on attempts, the record of changes to grades, and line comments."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("assignments", sa.Column("closes_at", _MOMENT))
    op.add_column("assignments", sa.Column("max_attempts", sa.Integer()))

    op.create_table(
        "adjustments",
        sa.Column("id", _NUMBER, primary_key=True),
        sa.Column("assignment_id", sa.Integer(), _part_of("assignments.id"), nullable=False),
        sa.Column("user_id", sa.Integer(), _part_of("users.id"), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("action", sa.String(32), nullable=False),
        sa.Column("points_before", sa.Double()),
        sa.Column("points_after", sa.Double()),
        sa.Column("submission_number", _NUMBER, _part_of("submissions.number"), index=True),
        sa.Column("regrade_id", sa.Integer(), sa.ForeignKey("regrades.id", ondelete="SET NULL")),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.Column("made_by", sa.Integer(), sa.ForeignKey("users.id", ondelete="SET NULL")),
        sa.Column("made_at", _MOMENT, nullable=False),
        sa.Index("ix_adjustments_assignment_id_user_id", "assignment_id", "user_id"),
    )
    op.create_table(
        "line_comments",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("assignment_id", sa.Integer(), _part_of("assignments.id"), nullable=False, index=True),
        sa.Column("submission_number", _NUMBER, _part_of("submissions.number"), nullable=False, index=True),
        sa.Column("line", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("made_by", sa.Integer(), _part_of("users.id"), nullable=False),
        sa.Column("made_at", _MOMENT, nullable=False),
        sqlite_autoincrement=True,
    )


def _part_of(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")
