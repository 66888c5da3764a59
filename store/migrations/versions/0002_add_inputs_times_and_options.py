"""Add custom inputs, each submission's time, labels for API tokens, and the admins' options."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    options = op.create_table(
        "options",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("registration_open", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_options")),
    )
    op.bulk_insert(options, [{"id": 1, "registration_open": True}])

    op.add_column("api_tokens", sa.Column("label", sa.Text(), server_default="", nullable=False))
    op.add_column("submissions", sa.Column("inputs", sa.JSON(), nullable=True))
    _add_times()


def _add_times() -> None:
    columns: list[sa.Column[Any]] = [sa.Column("gpu", sa.Text()), sa.Column("median_us", sa.Double())]
    if op.get_bind().dialect.name == "sqlite":
        # SQLite reads a row from its start, so these go before the large values.
        with op.batch_alter_table("submissions", recreate="always") as batch:
            for column in columns:
                batch.add_column(column, insert_before="result")
    else:
        for column in columns:
            op.add_column("submissions", column)

    submissions = sa.table(
        "submissions", sa.column("gpu"), sa.column("median_us"), sa.column("result", sa.JSON())
    )
    op.execute(
        submissions.update().values(
            gpu=submissions.c.result["timing", "gpu"].as_string(),
            median_us=submissions.c.result["timing", "median_us"].as_float(),
        )
    )
