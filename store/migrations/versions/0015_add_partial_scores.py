"""Keep the score of a submission that has passed some groups of cases."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("submissions", sa.Column("partial_score", sa.Double()))
