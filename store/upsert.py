"""An insert that may meet an existing row, in either database."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from store.models import Base


def upsert(
    session: Session,
    table: type[Base],
    key: Mapping[str, object],
    values: Mapping[str, object],
    only_if: ColumnElement[bool] | None = None,
) -> None:
    """`only_if` must hold of an existing row for it to be changed."""
    insert = sqlite.insert(table) if session.get_bind().dialect.name == "sqlite" else postgresql.insert(table)
    row = insert.values({**key, **values})
    session.execute(row.on_conflict_do_update(index_elements=list(key), set_=values, where=only_if))
