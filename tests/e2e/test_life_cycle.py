"""Starting and stopping `serve`, gently and not."""

import signal
import socket
import sqlite3
from contextlib import closing

import psutil
import pytest

from grader.problems import BUILT_IN_PROBLEMS
from tests.e2e import add_one, isolation
from tests.e2e.server import PATIENCE_SECONDS, Installation, Server, wait_until

pytestmark = pytest.mark.sweep


def new_server(folder, **options):
    return Server(folder, environment=isolation.plant_secrets(folder), **options)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def start_endless_submission(server):
    """Return all the processes below `serve`, once the submission's are among them."""
    serve = psutil.Process(server.process.pid)
    idle = set(serve.children(recursive=True))

    server.submit(add_one.SLUG, add_one.ENDLESS)
    wait_until(lambda: len(set(serve.children(recursive=True)) - idle) >= 2, "the submission was running")
    return serve.children(recursive=True)


def stored_states(folder):
    with closing(sqlite3.connect(folder / "data/kernelgrade.db")) as database:
        return database.execute("SELECT status, attempts FROM submissions ORDER BY number").fetchall()


@pytest.mark.parametrize(
    ("stop_signal", "exit_code"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_stopping_leaves_no_process_and_hands_the_submission_back(tmp_path, stop_signal, exit_code):
    with new_server(tmp_path) as server:
        processes = start_endless_submission(server)

        assert server.stop(stop_signal) == exit_code
        if stop_signal == signal.SIGKILL:
            wait_until(lambda: not any(map(is_alive, processes)), "the orphans had ended")

        assert list(filter(is_alive, processes)) == []
        assert stored_states(tmp_path) == [("queued", 0)]
        assert "Traceback" not in server.output


def test_serve_outlasts_a_keeper_that_is_slow_to_end(tmp_path):
    with new_server(tmp_path) as server:
        processes = start_endless_submission(server)
        serve = psutil.Process(server.process.pid)
        (worker,) = serve.children()
        (fork_server,) = worker.children()
        keeper, *_ = fork_server.children()

        keeper.suspend()
        try:
            serve.terminate()
            wait_until(lambda: not is_alive(worker), "the worker had ended")
            assert keeper.parent() == serve
        finally:
            keeper.resume()

        assert server.process.wait(PATIENCE_SECONDS) == 0
        assert list(filter(is_alive, processes)) == []


def test_a_killed_worker_is_replaced(tmp_path):
    with new_server(tmp_path) as server:
        processes = start_endless_submission(server)
        (worker,) = psutil.Process(server.process.pid).children()

        worker.kill()

        assert server.grade(add_one.SLUG, add_one.CORRECT, mode="run")["verdict"] == "accepted"
        assert list(filter(is_alive, processes)) == []


def test_without_the_sandbox_nothing_is_hidden_and_everyone_is_told(tmp_path):
    """This also shows that the isolation checks can fail."""
    with new_server(tmp_path, options=["--unsafe-no-sandbox"]) as server:
        paths = [path for path in isolation.secret_files(server, BUILT_IN_PROBLEMS) if "/proc/" not in path]
        with socket.create_server(("127.0.0.1", 0)) as listener:
            reached = isolation.what_a_submission_reaches(server, paths, listener)

        assert set(reached) >= {*paths, "loopback"}
        assert "The sandbox is off" in server.output
        assert "The sandbox is off" in server.client.get("/").text


def test_a_port_in_use_is_reported(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = Installation(tmp_path).run("serve", "--port", taken.getsockname()[1])

    assert finished.returncode == 3
    assert "Address already in use" in finished.stderr
