"""Archive courses, merge learners, suspend accounts and hide their names, and never reuse an account's id."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("courses", sa.Column("archived_at", sa.DateTime(timezone=True)))

    member = ["members.course_id", "members.user_id"]
    op.create_table(
        "merges",
        sa.Column("course_id", sa.Integer(), primary_key=True),
        sa.Column("user_id", sa.Integer(), primary_key=True),
        sa.Column("kept_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["course_id", "user_id"], member, "fk_merges_user_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["course_id", "kept_id"], member, "fk_merges_kept_id", ondelete="CASCADE"),
    )

    for flag in ("is_suspended", "is_anonymous"):
        op.add_column("users", sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false()))

    if op.get_bind().dialect.name == "sqlite":
        with op.batch_alter_table("users", recreate="always", table_kwargs={"sqlite_autoincrement": True}):
            pass
