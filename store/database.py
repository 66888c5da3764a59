"""Connections, transactions and bringing the schema up to date."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, func, make_url, select
from sqlalchemy.orm import Session, sessionmaker

from store import schema

_MIGRATION_LOCK = 0x6B67  # Any number that no other program uses as an advisory lock.

# Neither a server that has vanished nor a frozen client that holds a row may stall the others for long.
_POSTGRESQL_TIMEOUTS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "1",
    "tcp_user_timeout": "10000",
    "options": "-c idle_in_transaction_session_timeout=10s",
}


def sqlite_file(url: str) -> Path | None:
    """The file behind an SQLite URL, or None for any other database."""
    parsed = make_url(url)
    if parsed.get_backend_name() != "sqlite" or not parsed.database:
        return None
    return Path(parsed.database).resolve()


class Database:
    def __init__(self, url: str) -> None:
        self._file = sqlite_file(url)
        # Statements carry sources, seeds and password hashes, which do not belong in a log.
        self.engine = create_engine(
            url if self._file else _with_timeouts(url),
            pool_size=10,
            pool_timeout=10,
            pool_pre_ping=self._file is None,
            hide_parameters=True,
        )
        self._sessions = sessionmaker(self.engine)

        if self._file:
            event.listen(self.engine, "connect", _configure_sqlite)

    def transaction(self) -> AbstractContextManager[Session]:
        """Commits at the end of the `with` block, or rolls back if it raises."""
        return self._sessions.begin()

    def migrate(self) -> None:
        """Bring the schema up to date, all or nothing. Several processes may call this at once."""
        with self._alone_in_sqlite(self._file) if self._file else self._alone_in_postgresql() as connection:
            schema.upgrade(connection)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _alone_in_sqlite(self, file: Path) -> Iterator[Connection]:
        # SQLite's own locks will not do: a switch to WAL fails at once, without waiting, if it meets another.
        with _locked(file.parent), self.engine.connect() as connection:
            connection.detach()
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # Alembic alters a table by copying it, and dropping the old one must not cascade.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def _alone_in_postgresql(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection


def _with_timeouts(url: str) -> URL:
    """The URL's own parameters win."""
    parsed = make_url(url)
    return parsed.set(query={**_POSTGRESQL_TIMEOUTS, **parsed.query})


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA busy_timeout = 30000")
    connection.execute("PRAGMA foreign_keys = ON")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
