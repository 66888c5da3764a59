"""Keep the number that tells an assignment from others with its title, as exports have given it so far."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("assignments", sa.Column("title_number", sa.Integer(), nullable=False, server_default="1"))
    op.execute(
        """
        UPDATE assignments SET title_number = (
            SELECT count(*) FROM assignments AS other
            WHERE other.course_id = assignments.course_id
                AND other.title = assignments.title
                AND other.id <= assignments.id
        )
        """
    )
