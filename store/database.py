"""Connections, transactions and bringing the schema up to date."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.orm import Session, sessionmaker

from store import schema

_MIGRATION_LOCK = 0x6B67  # Any number that no other program uses as an advisory lock.

# Statements carry sources, seeds and password hashes, which do not belong in a log.
_ENGINE_OPTIONS = {"pool_size": 10, "pool_timeout": 10, "hide_parameters": True}


def sqlite_file(url: str) -> Path | None:
    """The file behind an SQLite URL, or None for any other database."""
    parsed = make_url(url)
    if parsed.get_backend_name() != "sqlite" or not parsed.database:
        return None
    return Path(parsed.database).resolve()


def sqlite_files(file: Path) -> list[Path]:
    """The database's file, and those that SQLite may keep beside it."""
    return [Path(f"{file}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]


class Database:
    def __init__(self, url: str) -> None:
        self._file = sqlite_file(url)
        self.engine = _open_sqlite(url) if self._file else _open_postgresql(url)
        self._sessions = sessionmaker(self.engine)

    def transaction(self) -> AbstractContextManager[Session]:
        """Commits at the end of the `with` block, or rolls back if it raises."""
        return self._sessions.begin()

    def migrate(self) -> None:
        """Bring the schema up to date, all or nothing. Several processes may call this at once."""
        with self._alone_in_sqlite(self._file) if self._file else self._alone_in_postgresql() as connection:
            schema.upgrade(connection)

    def empty_log(self) -> None:
        """SQLite's write-ahead log holds rows as they were before they were deleted."""
        if self._file:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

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
            lift_time_limits(connection)
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection


def lift_time_limits(connection: Connection) -> None:
    """For a migration or a copy on PostgreSQL, which takes as long as the data needs. It leaves the pool."""
    driver: Any = connection.connection.driver_connection
    driver.patience = None
    connection.detach()

    connection.exec_driver_sql("SET statement_timeout = 0")
    connection.exec_driver_sql("SET idle_in_transaction_session_timeout = 0")


def _open_postgresql(url: str) -> Engine:
    # A site on SQLite does without the driver's memory.
    from store.postgresql import open_engine

    return open_engine(url, **_ENGINE_OPTIONS)


def _open_sqlite(url: str) -> Engine:
    engine = create_engine(url, **_ENGINE_OPTIONS)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA busy_timeout = 30000")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
    # The write-ahead log grows during a backup or a migration, and would otherwise keep that size.
    connection.execute("PRAGMA journal_size_limit = 67108864")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
