"""Add batches."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("user_id", sa.Integer(), sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("idempotency_key", sa.Text()),
        sa.Column("request_hash", sa.String(64)),
    )
    op.create_index("ix_batches_expires_at", "batches", ["expires_at"])
    op.create_index(
        "ix_batches_user_id_idempotency_key", "batches", ["user_id", "idempotency_key"], unique=True
    )
    op.create_table(
        "batch_items",
        sa.Column(
            "submission_number",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            sa.ForeignKey("submissions.number", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("batch_id", sa.String(32), sa.ForeignKey("batches.id", ondelete="CASCADE"), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("line", sa.Integer()),
        sa.Column("tag", sa.JSON()),
    )
    op.create_index("ix_batch_items_batch_id", "batch_items", ["batch_id"])
