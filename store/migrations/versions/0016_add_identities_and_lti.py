"""Add identities at other sites, and connections to an LMS."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

_MOMENT = sa.DateTime(timezone=True)


def _part_of(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")


def _texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=nullable) for name in names]


def upgrade() -> None:
    op.add_column("assignments", sa.Column("origin_id", sa.Integer()))
    _add_sign_in_tables()
    _add_lti_tables()


def _add_sign_in_tables() -> None:
    op.create_table(
        "identities",
        sa.Column("issuer", sa.Text(), primary_key=True),
        sa.Column("subject", sa.Text(), primary_key=True),
        sa.Column("user_id", sa.Integer(), _part_of("users.id"), nullable=False),
        *_texts("provider"),
        sa.Column("is_confirmed", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("user_id", "issuer"),
    )
    op.create_table(
        "arrivals",
        sa.Column("ticket_hash", sa.String(64), primary_key=True),
        sa.Column("user_id", sa.Integer(), _part_of("users.id")),
        sa.Column("is_used", sa.Boolean(), nullable=False),
        sa.Column("expires_at", _MOMENT, nullable=False, index=True),
        *_texts("content"),
    )
    op.create_table(
        "nonces",
        sa.Column("nonce_hash", sa.String(64), primary_key=True),
        sa.Column("expires_at", _MOMENT, nullable=False, index=True),
    )


def _add_lti_tables() -> None:
    op.create_table(
        "lti_platforms",
        sa.Column("id", sa.Integer(), primary_key=True),
        *_texts("name", "issuer", "client_id", "deployment_ids"),
        *_texts("login_url", "token_url", "keys_url", "audience"),
        sa.Column("makes_instructors", sa.Boolean(), nullable=False),
        *_texts("private_key"),
        sa.UniqueConstraint("issuer", "client_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lti_connections",
        sa.Column("course_id", sa.Integer(), _part_of("courses.id"), primary_key=True),
        sa.Column("platform_id", sa.Integer(), _part_of("lti_platforms.id"), nullable=False),
        *_texts("context_id", "title"),
        *_texts("roster_url", "line_items_url", "line_items_scope", nullable=True),
        *(sa.Column(name, _MOMENT) for name in ("listed_at", "due_at", "busy_until")),
        sa.Column("is_settled", sa.Boolean(), nullable=False),
        *_texts("failure", nullable=True),
        sa.UniqueConstraint("platform_id", "context_id"),
    )
    op.create_table(
        "lti_line_items",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column(
            "course_id", sa.Integer(), _part_of("lti_connections.course_id"), nullable=False, index=True
        ),
        sa.Column("assignment_id", sa.Integer(), _part_of("assignments.id"), nullable=False, index=True),
        *_texts("url"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lti_scores",
        sa.Column("line_item_id", sa.Integer(), _part_of("lti_line_items.id"), primary_key=True),
        sa.Column("user_id", sa.Integer(), _part_of("users.id"), primary_key=True, index=True),
        *_texts("score"),
        sa.Column("has_arrived", sa.Boolean(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        *_texts("failure", nullable=True),
        sa.Column("retry_at", _MOMENT),
    )
