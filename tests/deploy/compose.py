"""docker-compose.yml as Compose reads it, and the commands in docs/operations.md."""

import functools
import os
import re
import shutil
import subprocess

import yaml

from tests.conftest import lacking
from tests.e2e.server import CHECKOUT

PASSWORDS = {"POSTGRES_PASSWORD": "hunter2database", "REDIS_PASSWORD": "hunter2broker"}

# .ci/run may put one in build/. Debian 12's is the old Compose 1.
_COMMANDS = (["docker", "compose"], [str(CHECKOUT / "build/compose/bin/docker-compose")], ["docker-compose"])


@functools.cache
def _command():
    for command in _COMMANDS:
        if (
            shutil.which(command[0])
            and subprocess.run([*command, "version"], capture_output=True).returncode == 0
        ):
            return command
    return lacking("Docker Compose")


def config(folder, **variables):
    """Run `docker compose config` with the example's .env and `variables` added to it."""
    shutil.copy(CHECKOUT / "docker-compose.yml", folder)
    added = "".join(f"{name}={value}\n" for name, value in variables.items())
    (folder / ".env").write_text((CHECKOUT / ".env.example").read_text() + added)

    environment = {name: os.environ[name] for name in ("HOME", "PATH") if name in os.environ}
    return subprocess.run(
        [*_command(), "config"], cwd=folder, env=environment, capture_output=True, text=True
    )


def services(folder, profiles, **variables):
    finished = config(folder, COMPOSE_PROFILES=profiles, **PASSWORDS, **variables)
    assert finished.returncode == 0, finished.stderr

    # Compose 1 prints the services of other profiles too.
    return {
        name: service
        for name, service in yaml.safe_load(finished.stdout)["services"].items()
        if "profiles" not in service or set(service["profiles"]) & set(profiles.split(","))
    }


def documented(heading, language="sh"):
    """The first block in `language` under the heading."""
    page = (CHECKOUT / "docs/operations.md").read_text()
    return re.search(rf"^#+ {heading}\n.*?^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1]
