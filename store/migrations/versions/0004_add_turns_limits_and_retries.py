"""Add what fair scheduling, limits and safe retries need, and the indexes for long histories."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "turns",
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("mode", sa.String(length=32), nullable=False),
        sa.Column("taken_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_turns_user_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_id", "mode", name="pk_turns"),
    )
    op.create_table(
        "sign_in_attempts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name_hash", sa.String(length=64), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("made_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sign_in_attempts"),
    )
    for name in ("name_hash", "address", "made_at"):
        op.create_index(f"ix_sign_in_attempts_{name}", "sign_in_attempts", [name])

    op.add_column(
        "workers", sa.Column("is_draining", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("workers", sa.Column("fault", sa.Text()))

    on_sqlite = op.get_bind().dialect.name == "sqlite"
    with op.batch_alter_table("submissions", recreate="always" if on_sqlite else "never") as batch:
        for column in (
            sa.Column("wanted_gpu", sa.Text()),
            sa.Column("idempotency_key", sa.Text()),
            sa.Column("request_hash", sa.String(length=64)),
        ):
            batch.add_column(column, insert_before="result" if on_sqlite else None)

    for columns in (
        ["finished_at"],
        ["problem", "number"],
        ["user_id", "number"],
        ["user_id", "mode", "problem", "verdict"],
        ["user_id", "idempotency_key"],
    ):
        name = f"ix_submissions_{'_'.join(columns)}"
        op.create_index(name, "submissions", columns, unique="idempotency_key" in columns)
