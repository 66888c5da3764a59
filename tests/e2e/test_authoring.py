"""docs/authoring.md, followed to the letter against a running server."""

import re

import pytest

from tests.e2e.server import CHECKOUT, Server

pytestmark = pytest.mark.sweep

PATH = "/api/v1/problems/cosine-similarity"
GUIDE = (CHECKOUT / "docs/authoring.md").read_text()
FILES = dict(re.findall(r"^`([\w./]+)`:\n\n```\w+\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL))


def test_a_new_problem_goes_live_without_a_restart(tmp_path):
    (tmp_path / "my-problems").mkdir()
    (tmp_path / ".env").write_text(f"KERNELGRADE_PROBLEM_DIRS={tmp_path}/my-problems\n")
    folder = tmp_path / "my-problems/cosine-similarity"
    model = FILES["solutions/accepted/model.py"]
    no_epsilon = model.replace("tl.maximum(lengths, 1e-8)", "lengths")

    with Server(tmp_path) as server:
        as_learner = {"Authorization": server.client.headers["Authorization"]}
        server.run("user", "add", "instructor-1", "--role", "instructor")
        token = server.run("user", "token", "instructor-1").stdout.strip()
        server.client.headers["Authorization"] = f"Bearer {token}"

        assert server.client.get(PATH).status_code == 404
        assert server.run("problem", "new", "cosine-similarity").returncode == 0
        assert server.client.get(PATH).json()["summary"].startswith("Multiply")

        for name, text in FILES.items():
            (folder / name).write_text(text)

        verified = server.run("problem", "verify", "cosine-similarity")
        assert verified.returncode == 0, verified.stdout
        assert "Faults: 0. Warnings: 0." in verified.stdout

        assert server.client.get(PATH).json()["summary"].startswith("The cosine")
        assert server.client.get(PATH, headers=as_learner).status_code == 404
        assert server.grade("cosine-similarity", model)["verdict"] == "accepted"
        assert server.grade("cosine-similarity", no_epsilon)["verdict"] == "wrong_answer"

        peeking = server.grade("cosine-similarity", f"open({str(folder / 'reference.py')!r}).read()\n{model}")
        assert re.search("PermissionError|FileNotFoundError", peeking["failure"]["message"])

        assert server.run("problem", "new", "cosine-similarity").returncode == 2
        assert (folder / "reference.py").read_text() == FILES["reference.py"]
