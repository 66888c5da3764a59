"""Say which clock took each time, and keep a best time for each language."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_NAME = sa.String(32)
_ROW_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("submissions", sa.Column("clock", _NAME))
    op.execute("UPDATE submissions SET clock = 'events' WHERE gpu IS NOT NULL")

    for table, create in (("best_times", _create_best_times), ("model_times", _create_model_times)):
        op.execute(f"CREATE TEMPORARY TABLE earlier AS SELECT * FROM {table}")
        op.drop_table(table)
        create()
        op.drop_table("earlier")
        op.create_index(f"ix_{table}_submission_number", table, ["submission_number"])
    op.create_index("ix_best_times_retiming_number", "best_times", ["retiming_number"])


def _create_best_times() -> None:
    op.create_table(
        "best_times",
        *_setting(),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("median_us", sa.Double(), nullable=False),
        sa.Column("spread_us", sa.Double(), nullable=False),
        sa.Column("submitted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("retiming_number", _ROW_NUMBER),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_best_times_user_id", ondelete="CASCADE"),
        _refers_to_a_submission("best_times", "submission_number"),
        _refers_to_a_submission("best_times", "retiming_number"),
        sa.PrimaryKeyConstraint(
            "problem", "problem_version", "gpu", "clock", "language", "user_id", name="pk_best_times"
        ),
    )
    names = ["problem", "problem_version", "gpu", "user_id", "submission_number"]
    names += ["median_us", "spread_us", "submitted_at"]
    op.execute(
        f"INSERT INTO best_times (clock, language, {', '.join(names)})"
        f" SELECT 'events', language, {', '.join(f'earlier.{name}' for name in names)}"
        " FROM earlier JOIN submissions ON number = submission_number"
    )


def _create_model_times() -> None:
    op.create_table(
        "model_times",
        *_setting(),
        _refers_to_a_submission("model_times", "submission_number"),
        sa.PrimaryKeyConstraint(
            "problem", "problem_version", "language", "gpu", "clock", name="pk_model_times"
        ),
    )

    # A model that has no time yet will get it from the new clock.
    names = ["problem", "problem_version", "language", "gpu", "submission_number"]
    op.execute(
        f"INSERT INTO model_times (clock, {', '.join(names)})"
        f" SELECT COALESCE(clock, 'profiler'), {', '.join(f'earlier.{name}' for name in names)}"
        " FROM earlier JOIN submissions ON number = submission_number"
    )


def _setting() -> list[sa.Column[Any]]:
    return [
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("problem", "problem_version", "gpu")),
        *(sa.Column(name, _NAME, nullable=False) for name in ("clock", "language")),
        sa.Column("submission_number", _ROW_NUMBER, nullable=False),
    ]


def _refers_to_a_submission(table: str, column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], ["submissions.number"], name=f"fk_{table}_{column}")
