"""A web process and workers, as processes of their own on real PostgreSQL and Redis."""

import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx

from app.accounts import Accounts
from store.database import Database
from tests.e2e import add_one
from tests.e2e.server import Installation, wait_until
from tests.services import Postgres, Redis, reserved_port


class Process:
    def __init__(self, installation, *arguments):
        self._installation = installation
        self._arguments = arguments
        self.start()

    def start(self):
        with (self._installation.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*self._installation.command, *self._arguments],
                cwd=self._installation.folder,
                env=self._installation.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def frozen(self):
        os.kill(self.process.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self.process.pid, signal.SIGCONT)


class Cluster:
    """`settings` are further KERNELGRADE_* variables."""

    def __init__(self, workers, *, durable=False, **settings):
        self._worker_count = workers
        self._durable = durable
        self._settings = settings

    def __enter__(self):
        with ExitStack() as stack:
            self.postgres = stack.enter_context(Postgres(durable=self._durable))
            self.redis = stack.enter_context(Redis())
            self.database_url = self.postgres.new_database()
            settings = {
                "database_url": self.database_url,
                "broker_url": self.redis.url,
                "problem_dirs": add_one.PROBLEM_DIR,
                **self._settings,
            }
            self.database = stack.enter_context(closing(Database(self.database_url)))
            self.database.migrate()

            self.installation = Installation(
                stack.enter_context(tempfile.TemporaryDirectory()),
                environment={f"KERNELGRADE_{name.upper()}": str(value) for name, value in settings.items()},
            )
            port = reserved_port()
            self.url = f"http://127.0.0.1:{port}"
            self.web = self._start(stack, "web", "--port", str(port))
            self.workers = [self._start(stack, "worker") for _ in range(self._worker_count)]

            self.wait_until_up()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def log(self):
        return (self.installation.folder / "log").read_text()

    def wait_until_up(self):
        def is_up():
            if any(each.process.poll() is not None for each in (self.web, *self.workers)):
                raise RuntimeError(self.log)

            with suppress(httpx.HTTPError):
                health = httpx.get(f"{self.url}/healthz", trust_env=False).raise_for_status()
                return len(health.json()["workers"]) >= len(self.workers)
            return False

        wait_until(is_up, "the cluster was up")

    def new_client(self, name):
        """Of a new user."""
        accounts = Accounts(self.database)
        headers = {"Authorization": f"Bearer {accounts.new_api_token(accounts.create(name, None))}"}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
        return self._stack.enter_context(client)

    def _start(self, stack, *arguments):
        process = Process(self.installation, *arguments)
        stack.callback(process.kill)
        return process
