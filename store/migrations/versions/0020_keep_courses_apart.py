"""Keep each assignment's own outcomes of regrades, and the work that stays another course's.

Both start empty, so every grade stays as it is.
"""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "outcomes",
        sa.Column("id", _NUMBER, primary_key=True),
        sa.Column("submission_number", _NUMBER, _part_of("submissions.number"), nullable=False, index=True),
        sa.Column("assignment_id", sa.Integer(), _part_of("assignments.id"), index=True),
        sa.Column("problem_version", sa.Text(), nullable=False),
        sa.Column("verdict", sa.String(32), nullable=False),
        sa.Column("gpu", sa.Text()),
        sa.Column("clock", sa.String(32)),
        sa.Column("median_us", sa.Double()),
        sa.Column("ranked", sa.Boolean(), nullable=False),
        sa.Column("failing_case", sa.Text()),
        sa.Column("cause", sa.Text()),
        sa.Column("partial_score", sa.Double()),
    )
    op.create_table(
        "foreign_work",
        sa.Column("submission_number", _NUMBER, _part_of("submissions.number"), primary_key=True),
        sa.Column("course_id", sa.Integer(), _part_of("courses.id"), primary_key=True),
    )


def _part_of(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")
