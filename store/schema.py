"""Whether a database has the tables that this release expects."""

from functools import cache
from pathlib import Path

from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.orm import Session

from store import migrations


def found(session: Session) -> str | None:
    """The last migration that was applied, if any was."""
    return " ".join(MigrationContext.configure(session.connection()).get_current_heads()) or None


@cache
def expected() -> str | None:
    return ScriptDirectory(str(Path(migrations.__file__).parent)).get_current_head()
