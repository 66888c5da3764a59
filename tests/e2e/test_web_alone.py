"""`kernelgrade web` with no worker, and with few open files allowed."""

import re
import resource
import socket
import subprocess
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta

import httpx
import pytest
from sqlalchemy import select, update

from app.courses import courses
from app.courses.courses import CourseDraft
from app.web.capacity import raise_file_limit
from grader.problems import Catalog
from store import queue, users
from store.columns import now
from store.database import Database
from store.lti_tables import ConnectionRow
from store.models import SubmissionRow
from tests.app.lti.term import connect_unseen
from tests.e2e.server import Installation, wait_until
from tests.store.abilities import abilities

pytestmark = pytest.mark.sweep


@contextmanager
def web_alone(site, file_limits="1024:1024"):
    log = site.folder / "web.log"
    command = ["prlimit", f"--nofile={file_limits}", *site.command, "web", "--port", "0"]
    headers = {"Authorization": f"Bearer {site.new_token('ada')}"}

    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=site.folder, env=site.environment, stdout=output, stderr=output
        )
    try:
        url = wait_until(lambda: re.search(r"Serving at (\S+)", log.read_text()), "the server was up")[1]
        with httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False) as client:
            client.pid, client.log = process.pid, log
            yield client
    finally:
        process.terminate()
        process.wait()


def test_one_users_2000_streams_leave_the_site_up(tmp_path):
    raise_file_limit()

    with web_alone(Installation(tmp_path)) as client, ExitStack() as connections:
        body = {"problem": "vector-add", "source": "pass"}
        address = client.post("/api/v1/submissions", json=body).headers["Location"]
        token = client.headers["Authorization"]
        request = f"GET {address}/events HTTP/1.1\r\nHost: test\r\nAuthorization: {token}"

        streams = []
        for _ in range(2000):
            stream = socket.create_connection((client.base_url.host, client.base_url.port), timeout=300)
            streams.append(connections.enter_context(stream))
            stream.sendall(f"{request}\r\n\r\n".encode())

        assert httpx.get(client.base_url.join("/"), timeout=300, trust_env=False).status_code == 200
        assert Counter(stream.recv(12)[-3:] for stream in streams) == {b"200": 100, b"429": 1900}
        assert client.post("/api/v1/submissions", json=body).status_code == 202
        assert "Too many open files" not in client.log.read_text()


def test_the_soft_limit_on_files_is_raised(tmp_path):
    with web_alone(Installation(tmp_path), "1024:4000") as client:
        assert resource.prlimit(client.pid, resource.RLIMIT_NOFILE) == (4000, 4000)


def test_submit_says_so_when_the_only_worker_has_died(tmp_path):
    site = Installation(tmp_path)
    (tmp_path / "mine.py").write_text("pass")
    able = abilities(**{"vector-add": Catalog().get("vector-add").version})
    no_worker = "Place 1 in the queue. No worker is up, so this waits until one starts.\n"

    with (
        web_alone(site) as client,
        closing(Database(f"sqlite:///{tmp_path}/data/kernelgrade.db")) as database,
    ):
        server = [f"--url={client.base_url}", f"--token={client.headers['Authorization'].split()[1]}"]
        command = [*site.command, "submit", "vector-add", "mine.py", *server]
        with subprocess.Popen(
            command, cwd=tmp_path, env=site.environment, stderr=subprocess.PIPE, text=True
        ) as submit:
            try:
                assert submit.stderr.readline().startswith("Submitted")
                assert submit.stderr.readline() == no_worker

                with database.transaction() as session:
                    queue.claim(session, "dying", able, timedelta(hours=1))
                assert submit.stderr.readline() == "Grading.\n"

                with database.transaction() as session:
                    session.execute(update(SubmissionRow).values(lease_expires_at=now()))
                assert submit.stderr.readline() == no_worker
            finally:
                submit.kill()


def test_a_course_that_is_connected_to_an_lms_has_its_grades_compared(tmp_path):
    def next_turn():
        with database.transaction() as session:
            return session.scalar(select(ConnectionRow.due_at).filter_by(busy_until=None))

    with (
        web_alone(Installation(tmp_path)),
        closing(Database(f"sqlite:///{tmp_path}/data/kernelgrade.db")) as database,
    ):
        with database.transaction() as session:
            draft = CourseDraft(name="GPUs", time_zone="UTC")
            connect_unseen(session, courses.create(session, users.find(session, "ada"), draft).id, "GPUs")

        assert wait_until(next_turn, "it had had a turn") > now()
