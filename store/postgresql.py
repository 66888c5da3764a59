"""Connections to PostgreSQL that never wait for good.

A frozen server's kernel still acknowledges every packet, so TCP's timeouts do not notice it. Nor can it keep
a timeout of its own. Only a deadline in the client ends such a wait.
"""

import threading
from typing import Any

import psycopg
from sqlalchemy import Engine, create_engine, event, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import InvalidatePoolError, OperationalError

_PING_SECONDS = 3
_STATEMENT_SECONDS = 30

# Neither a server that has vanished nor a frozen client that holds a row may stall the others for long.
_TIMEOUTS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "1",
    "tcp_user_timeout": "10000",
    "options": f"-c idle_in_transaction_session_timeout=10s -c statement_timeout={_STATEMENT_SECONDS}s",
}


def open_engine(url: str, **options: Any) -> Engine:
    """The URL's own parameters win over the timeouts."""
    parsed = make_url(url)
    engine = create_engine(parsed.set(query={**_TIMEOUTS, **parsed.query}), **options)

    event.listen(engine, "do_connect", _Connector().connect)
    event.listen(engine, "checkout", _ping)
    event.listen(engine, "handle_error", _as_an_outage)
    return engine


class _DeadlineConnection(psycopg.Connection[Any]):
    patience: float | None = _STATEMENT_SECONDS + _PING_SECONDS
    """In seconds. A server that is only slow cancels the statement sooner."""

    def wait(self, *arguments: Any, **options: Any) -> Any:
        """Every exchange with the server passes through here."""
        options.setdefault("timeout", self.patience)
        try:
            return super().wait(*arguments, **options)
        except psycopg.errors._WaitTimeout:
            self.close()
            raise psycopg.OperationalError(f"the server did not answer in {self.patience} s") from None

    def ping(self) -> None:
        usual, self.patience = self.patience, _PING_SECONDS
        self.autocommit = True
        self.execute(";")
        self.autocommit = False
        self.patience = usual


class _Connector:
    """While the server is silent, one thread at a time waits for it, and the others fail at once.

    Otherwise requests would arrive faster than they time out, and take all of the web process's threads.
    """

    def __init__(self) -> None:
        self._is_silent = False
        self._trying = threading.Lock()

    def connect(
        self, _dialect: object, _record: object, arguments: list[Any], options: dict[str, Any]
    ) -> _DeadlineConnection:
        is_first = self._trying.acquire(blocking=False)
        if self._is_silent and not is_first:
            raise psycopg.OperationalError("the server does not answer")

        try:
            connection = _DeadlineConnection.connect(*arguments, **options)
        except psycopg.errors.ConnectionTimeout:
            self._is_silent = True
            raise
        finally:
            if is_first:
                self._trying.release()

        self._is_silent = False
        return connection


def _as_an_outage(context: ExceptionContext) -> OperationalError | None:
    """The driver calls this an internal error, which no caller would try again."""
    if isinstance(error := context.original_exception, psycopg.errors.IdleInTransactionSessionTimeout):
        return OperationalError(context.statement, None, error, connection_invalidated=True)
    return None


def _ping(connection: _DeadlineConnection, _record: object, _proxy: object) -> None:
    """SQLAlchemy's `pool_pre_ping`, with a shorter deadline than a statement has."""
    try:
        connection.ping()
    except psycopg.Error as error:
        raise InvalidatePoolError(str(error)) from error
