"""Real PostgreSQL and Redis servers, each in a folder of its own and on a free loopback port.

with Postgres() as postgres, Redis() as redis:
    settings = {"KERNELGRADE_DATABASE_URL": postgres.new_database(), "KERNELGRADE_BROKER_URL": redis.url}
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import redis

from tests.e2e.server import wait_until


class NotInstalledError(Exception):
    pass


_reservations = []


def reserved_port():
    """The kernel gives it to no one else while this process lives, even between a server's stop and start.

    A server can listen on it, since each sets SO_REUSEADDR and the reservation does not listen.
    """
    _reservations.append(reservation := socket.socket())
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation.getsockname()[1]


def program(name):
    """Debian keeps PostgreSQL's server programs off the path."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name))
    found = shutil.which(name, path=os.pathsep.join([*map(str, debian[::-1]), os.environ["PATH"]]))
    if found is None:
        raise NotInstalledError(name)
    return found


class _Service:
    # PostgreSQL refuses to run as root.
    _user = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="kernelgrade-service-"))
        self.port = reserved_port()
        self._process = None
        try:
            if self._user:
                shutil.chown(self.folder, **self._user)
            self._prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    @property
    def pid(self):
        return self._process.pid

    def start(self):
        log = self.folder / "log"
        with log.open("a") as output:
            self._process = subprocess.Popen(
                self._command(), cwd=self.folder, stdout=output, stderr=output, **self._user
            )

        def is_up():
            if self._process.poll() is not None:
                raise RuntimeError(log.read_text())
            return self._answers()

        wait_until(is_up, f"{type(self).__name__} was up")

    def stop(self):
        """As abruptly as a crash."""
        if self._process is not None:
            self._process.send_signal(self._crash_signal)
            self._process.wait()

    def _prepare(self):
        pass


class Postgres(_Service):
    """Unless it is `durable`, it does not wait for the disk. It survives its own crash either way."""

    _crash_signal = signal.SIGQUIT

    def __init__(self, *, durable=False):
        self._durable = durable

    def url(self, name):
        return f"postgresql://kernelgrade@127.0.0.1:{self.port}/{name}"

    def new_database(self, like="template1"):
        """Return its URL. `like` is the URL of a database to copy."""
        name = f"test_{secrets.token_hex(8)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2]}")
        return self.url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _prepare(self):
        options = ["--username=kernelgrade", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        command = [program("initdb"), *options, "data"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self._user)

    def _command(self):
        return [
            *(program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port)),
            *("--unix_socket_directories=", "--max_connections=400", f"--fsync={self._durable}"),
        ]

    def _answers(self):
        try:
            self._execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True


class Redis(_Service):
    """Keeps nothing on disk, so a restart loses every message."""

    _crash_signal = signal.SIGKILL

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def flush(self):
        with redis.from_url(self.url) as client:
            client.flushall()

    def _command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
