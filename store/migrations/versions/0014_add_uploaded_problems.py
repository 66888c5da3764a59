"""Keep uploaded problems, and who is trusted to upload them."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "trusted_uploaders",
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_trusted_uploaders_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("user_id", name="pk_trusted_uploaders"),
    )
    op.create_table(
        "uploaded_problems",
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("owner_id", sa.Integer()),
        sa.Column("live_id", sa.Integer()),
        sa.ForeignKeyConstraint(
            ["owner_id"], ["users.id"], name="fk_uploaded_problems_owner_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("slug", name="pk_uploaded_problems"),
    )
    op.create_table(
        "uploads",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("uploader_id", sa.Integer()),
        sa.Column("form_hash", sa.String(64)),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("status", sa.String(32), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("lease", sa.String(32)),
        sa.Column("lease_expires_at", sa.DateTime(timezone=True)),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("archive", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["slug"], ["uploaded_problems.slug"], name="fk_uploads_slug"),
        sa.ForeignKeyConstraint(
            ["uploader_id"], ["users.id"], name="fk_uploads_uploader_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_uploads"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_uploads_slug", "uploads", ["slug"])
    op.create_index("ix_uploads_status", "uploads", ["status"])
