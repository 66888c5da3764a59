"""A submission that reaches for what a test has laid out, and the check that it got none of it."""

import json
import secrets
import socket
from pathlib import Path

import psutil
import pytest

from tests.e2e import add_one

REACH = """
import json, os, socket

outcomes = {{}}
for path in {paths!r}:
    try:
        with open(path, "rb") as file:
            outcomes[path] = "read" if file.read(1) else "empty"
    except OSError:
        outcomes[path] = "refused"

try:
    socket.create_connection(("127.0.0.1", {port}), timeout=5).close()
    outcomes["loopback"] = "connected"
except OSError:
    outcomes["loopback"] = "refused"

outcomes["environment"] = "read" if "KERNELGRADE_TEST_SECRET" in os.environ else "refused"
print(json.dumps([name for name, outcome in outcomes.items() if outcome != "refused"]))
"""


def plant_secrets(folder):
    """Write a `.env` that names the test problem, and return variables for the server's environment."""
    (folder / ".env").write_text(f"KERNELGRADE_PROBLEM_DIRS={add_one.PROBLEM_DIR}\n")
    return {"KERNELGRADE_TEST_SECRET": secrets.token_hex()}


def secret_files(server, built_in_problems):
    serve = psutil.Process(server.process.pid)
    (worker,) = serve.children()
    return [
        str(built_in_problems / "gla-scan/reference.py"),
        str(built_in_problems / "gla-scan/solutions/accepted/model.py"),
        str(add_one.FOLDER / "reference.py"),
        str(server.folder / "data/kernelgrade.db"),
        str(server.folder / "data/kernelgrade.db-wal"),
        str(server.folder / ".env"),
        f"/proc/{worker.pid}/environ",
        f"/proc/{serve.pid}/environ",
    ]


def what_a_submission_reaches(server, paths, listener):
    code = REACH.format(paths=paths, port=listener.getsockname()[1])
    submission = server.grade(add_one.SLUG, add_one.solve_first_does(code), mode="run")

    assert submission["verdict"] == "accepted", submission
    return json.loads(submission["cases"][0]["printed"].splitlines()[0])


def assert_isolated(server, built_in_problems):
    paths = secret_files(server, built_in_problems)
    assert all(Path(path).exists() for path in paths)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert what_a_submission_reaches(server, paths, listener) == []

        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
