"""Add courses, and what grades and regrades need to know of a submission."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_MOMENT = sa.DateTime(timezone=True)
_BATCH_ROWS = 500


def upgrade() -> None:
    _extend_submissions()
    _fill_from_results()

    op.create_table(
        "earlier_results",
        _column("id", _NUMBER, primary_key=True),
        _column("submission_number", _NUMBER, sa.ForeignKey("submissions.number"), index=True),
        _column("replaced_at", _MOMENT),
        _column("problem_version", sa.Text()),
        _column("result", sa.JSON()),
    )
    op.create_table(
        "model_times",
        _column("problem", sa.Text(), primary_key=True),
        _column("problem_version", sa.Text(), primary_key=True),
        _column("language", sa.String(32), primary_key=True),
        _column("gpu", sa.Text(), primary_key=True),
        _column("submission_number", _NUMBER, sa.ForeignKey("submissions.number")),
    )
    op.create_table(
        "courses",
        _column("id", sa.Integer(), primary_key=True),
        _column("name", sa.Text()),
        _column("time_zone", sa.Text()),
        sa.Column("join_code", sa.Text(), unique=True),
        _column("created_at", _MOMENT),
    )
    op.create_table(
        "members",
        _part_of("course", primary_key=True),
        _part_of("user", primary_key=True, index=True),
        _column("role", sa.String(32)),
        _column("full_name", sa.Text()),
        _column("student_id", sa.Text()),
        _column("joined_at", _MOMENT),
    )
    op.create_table(
        "invitations",
        _part_of("user", primary_key=True),
        _part_of("course"),
        _column("secret_hash", sa.String(64), unique=True),
        _column("expires_at", _MOMENT),
    )
    op.create_table(
        "assignments",
        _column("id", sa.Integer(), primary_key=True),
        _part_of("course", index=True),
        _column("title", sa.Text()),
        _column("opens_at", _MOMENT),
        _column("due_at", _MOMENT),
        _column("late_percent", sa.Double()),
        _column("speed_percent", sa.Double()),
        _column("speed_ratio", sa.Double()),
        _column("interpreter_counts", sa.Boolean()),
    )
    op.create_table(
        "tasks",
        _part_of("assignment", primary_key=True),
        _column("problem", sa.Text(), primary_key=True),
        _column("place", sa.Integer()),
        _column("points", sa.Double()),
        _column("unlisted", sa.Boolean()),
    )
    op.create_table(
        "extensions",
        _part_of("assignment", primary_key=True),
        _part_of("user", primary_key=True),
        _column("due_at", _MOMENT),
    )
    op.create_table(
        "regrades",
        _column("id", sa.Integer(), primary_key=True),
        _part_of("assignment", index=True),
        _column("problem", sa.Text()),
        _column("problem_version", sa.Text()),
        _column("created_at", _MOMENT),
        sa.Column("applied_at", _MOMENT),
    )
    op.create_table(
        "regrade_items",
        _part_of("regrade", primary_key=True),
        _column("submission_number", _NUMBER, sa.ForeignKey("submissions.number"), primary_key=True),
        _column("copy_number", _NUMBER, sa.ForeignKey("submissions.number")),
        _column("earlier_verdict", sa.String(32)),
    )


def _extend_submissions() -> None:
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    with op.batch_alter_table("submissions", recreate="always" if on_sqlite else "never") as batch:
        batch.alter_column("user_id", existing_type=sa.Integer(), nullable=True)
        for column in (
            _column("ranked", sa.Boolean(), server_default=sa.false()),
            sa.Column("failing_case", sa.Text()),
            sa.Column("cause", sa.Text()),
        ):
            batch.add_column(column, insert_before="result" if on_sqlite else None)


def _fill_from_results() -> None:
    """Not in SQL, since PostgreSQL cannot look inside JSON that holds a NUL."""
    names = ("number", "mode", "ranked", "failing_case", "cause")
    table = sa.table("submissions", sa.column("result", sa.JSON()), *map(sa.column, names))
    submits = (
        sa.select(table.c.number, table.c.result).where(table.c.mode == "submit").order_by(table.c.number)
    )
    fill = table.update().where(table.c.number == sa.bindparam("which"))

    connection, last = op.get_bind(), 0
    while rows := connection.execute(submits.where(table.c.number > last).limit(_BATCH_ROWS)).all():
        connection.execute(fill, [{"which": number, **_facts(result or {})} for number, result in rows])
        last = rows[-1].number


def _facts(result: dict[str, Any]) -> dict[str, Any]:
    timing, device, failure = (result.get(name) or {} for name in ("timing", "device", "failure"))
    return {
        "ranked": bool(timing.get("ranked") and device.get("sandboxed")),
        "failing_case": failure.get("case"),
        "cause": (failure.get("diagnosis") or {}).get("cause"),
    }


def _column(*arguments: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(*arguments, nullable=False, **options)


def _part_of(thing: str, **options: Any) -> sa.Column[Any]:
    return _column(f"{thing}_id", sa.Integer(), sa.ForeignKey(f"{thing}s.id", ondelete="CASCADE"), **options)
