"""Compose's services as plain processes. Only hosts, ports and the mounted folder are changed."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests import services
from tests.conftest import lacking
from tests.e2e import add_one
from tests.e2e.server import PATIENCE_SECONDS, Installation, wait_until


def program(name):
    try:
        return shutil.which(name, path="/usr/sbin") or services.program(name)
    except services.NotInstalledError as error:
        return lacking(error)


class Postgres(services.Postgres):
    """Set up as the official image does it. Its socket, which needs no password, is in `folder`."""

    def __init__(self, service):
        super().__init__()
        self._service = service
        self._settings = service["environment"]

    def url(self, name):
        return super().url(name).replace("@", f":{self._settings['POSTGRES_PASSWORD']}@")

    def __enter__(self):
        super().__enter__()
        self._execute(f"CREATE DATABASE {self._settings['POSTGRES_DB']}")
        return self

    def _prepare(self):
        (self.folder / "password").write_text(self._settings["POSTGRES_PASSWORD"])
        command = [program("initdb"), "--username", self._settings["POSTGRES_USER"], "--pwfile=password"]
        options = ["--auth-host=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync", "data"]
        subprocess.run([*command, *options], cwd=self.folder, check=True, capture_output=True, **self._user)

    def _command(self):
        name, *options = self._service["command"]
        return [program(name), *super()._command()[1:], f"--unix_socket_directories={self.folder}", *options]


class Redis(services.Redis):
    def __init__(self, service):
        self._service = service

    def _command(self):
        name, *options = self._service["command"]
        return [program(name), *options, "--bind", "127.0.0.1", "--port", str(self.port)]


class Stack:
    """Commands run in `folder`, which stands for the read-only root and must stay empty."""

    def __init__(self, services_by_name, postgres, redis, folder):
        self.services = services_by_name
        self.postgres = postgres
        self.folder = folder / "root"
        self.folder.mkdir()
        self.logs = folder

        self.web_port = services.reserved_port()
        self._changes = {
            "@postgres:": "@127.0.0.1:",
            "@redis:": "@127.0.0.1:",
            "0.0.0.0": "127.0.0.1",
            "5432": str(postgres.port),
            "6379": str(redis.port),
            "8000": str(self.web_port),
            "/srv/problems": str(add_one.PROBLEM_DIR),
        }

    def environment(self, service):
        own = {name: self._local(value) for name, value in self.services[service]["environment"].items()}
        folders = [Path(sys.executable).parent, Path(program("pg_dump")).parent, os.environ["PATH"]]
        return Installation(self.folder).environment | own | {"PATH": os.pathsep.join(map(str, folders))}

    def run(self, service, *command, **changes):
        """As `docker compose run`."""
        return subprocess.run(
            [self._local(part) for part in command or self.services[service]["command"]],
            cwd=self.folder,
            env=self.environment(service) | changes,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def is_healthy(self, service, **changes):
        return (
            self.run(service, *self.services[service]["healthcheck"]["test"][1:], **changes).returncode == 0
        )

    @contextmanager
    def up(self, service, **changes):
        """Enters once the service has said that it is ready."""
        log = self.logs / f"{service}.log"
        command = [self._local(part) for part in self.services[service]["command"]]
        with log.open("w") as output:
            environment = self.environment(service) | changes
            process = subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=output, stderr=output
            )

        def is_ready():
            assert process.poll() is None, log.read_text()
            return re.search("Serving at|Grading on", log.read_text())

        try:
            wait_until(is_ready, f"{service} was ready")
            yield process
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()

    def _local(self, text):
        pattern = "|".join(map(re.escape, self._changes))
        return re.sub(pattern, lambda match: self._changes[match[0]], text)
