"""Keep when earlier work was handed in, a removed learner's merge, and which excuses are from everything."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    for name in ("members", "removals"):
        op.add_column(name, sa.Column("shared_at", sa.DateTime(timezone=True)))
        table = sa.table(name, *map(sa.column, ("shared_at", "joined_at", "shares_earlier_work")))
        op.execute(
            table.update().where(table.c.shares_earlier_work == sa.true()).values(shared_at=table.c.joined_at)
        )
        op.drop_column(name, "shares_earlier_work")

    op.add_column("removals", sa.Column("kept_id", sa.Integer()))
    op.add_column(
        "adjustments", sa.Column("is_whole", sa.Boolean(), nullable=False, server_default=sa.false())
    )
