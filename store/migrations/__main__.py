"""Draft a migration from the difference between the models and a freshly migrated database."""

import sys
import tempfile

from alembic import command
from alembic.script import ScriptDirectory

from store.database import Database
from store.schema import alembic_config


def draft(message: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        database = Database(f"sqlite:///{folder}/draft.db")
        database.migrate()

        with database.engine.connect() as connection:
            config = alembic_config(connection)
            last = ScriptDirectory.from_config(config).get_current_head() or "0"
            command.revision(config, message, autogenerate=True, rev_id=f"{int(last) + 1:04}")


if __name__ == "__main__":
    draft(" ".join(sys.argv[1:]))
