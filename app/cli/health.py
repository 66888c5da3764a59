"""`kernelgrade worker --check`, for a container's health check. It loads no torch and writes nothing."""

import socket
from contextlib import closing

from app.cli.terminal import ExitCode, fail, say
from app.settings import Settings
from store import heartbeats
from store.database import Database, sqlite_file
from store.heartbeats import SILENCE


def check_worker(settings: Settings) -> None:
    """A worker that drains is healthy: to replace it would cut its last job short."""
    host = socket.gethostname()
    faults = _recent_faults(settings, host)

    if None not in faults:
        reason = "\n".join(filter(None, faults)) or f"None has sent a heartbeat for {SILENCE.seconds} s."
        fail(f"No worker on {host} is healthy. {reason}", ExitCode.PLATFORM_FAILURE)
    say(f"A worker on {host} is healthy.")


def _recent_faults(settings: Settings, host: str) -> list[str | None]:
    file = sqlite_file(settings.database)
    if file and not file.exists():
        return []

    with closing(Database(settings.database)) as database, database.transaction() as session:
        return heartbeats.recent_faults(session, host)
