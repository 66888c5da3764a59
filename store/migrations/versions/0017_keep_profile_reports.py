"""Keep the reports of Nsight Compute."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "profile_reports",
        sa.Column(
            "submission_number",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            sa.ForeignKey("submissions.number", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("compressed", sa.LargeBinary(), nullable=False),
    )
