"""Put the items of batches and the copies of regrades in lanes. Those that are queued already do without."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("submissions", sa.Column("lane", sa.Text()))
    op.create_index("ix_submissions_status_lane_number", "submissions", ["status", "lane", "number"])
    op.drop_index("ix_submissions_status_number", "submissions")
