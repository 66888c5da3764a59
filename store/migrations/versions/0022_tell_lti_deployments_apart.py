"""Know an LMS's course by its deployment too. One that is connected already is chosen once more."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    with op.batch_alter_table("lti_connections") as table:
        table.drop_constraint("uq_lti_connections_platform_id_context_id", type_="unique")

    platform = sa.ForeignKey("lti_platforms.id", ondelete="CASCADE")
    connection = sa.ForeignKey("lti_connections.course_id", ondelete="CASCADE")
    op.create_table(
        "lti_contexts",
        sa.Column("platform_id", sa.Integer(), platform, primary_key=True),
        sa.Column("deployment_id", sa.Text(), primary_key=True),
        sa.Column("context_id", sa.Text(), primary_key=True),
        sa.Column("course_id", sa.Integer(), connection, nullable=False, index=True),
    )
