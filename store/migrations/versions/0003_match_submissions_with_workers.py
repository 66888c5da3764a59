"""Let workers announce what they can grade, and mark the submissions that none of them can take."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    # A heartbeat is out of date within seconds, so none is kept.
    op.drop_table("workers")
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("abilities", sa.JSON(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_workers")),
    )

    # SQLite reads a row from its start, so there the new column goes before the large values.
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    with op.batch_alter_table("submissions", recreate="always" if on_sqlite else "never") as batch:
        batch.alter_column("language", type_=sa.String(length=32), existing_nullable=False)
        batch.add_column(
            sa.Column("stranded_at", sa.DateTime(timezone=True)),
            insert_before="result" if on_sqlite else None,
        )
