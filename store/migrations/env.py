"""Alembic runs this file, on the connection that `store.schema.alembic_config` hands over."""

from typing import Literal

from alembic import context
from sqlalchemy import Enum

from store.columns import Document, Moment
from store.models import Base


def _render_plain_type(kind: str, item: object, _context: object) -> str | Literal[False]:
    """A migration names only SQLAlchemy's types, so that it stays the same when the models change."""
    match kind, item:
        case "type", Moment():
            return "sa.DateTime(timezone=True)"
        case "type", Document():
            return "sa.JSON()"
        case "type", Enum(length=length):
            return f"sa.String(length={length})"
    return False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    render_item=_render_plain_type,
)
with context.begin_transaction():
    context.run_migrations()
