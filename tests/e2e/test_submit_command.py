"""`kernelgrade submit`, against a real server."""

import json
import socket
import subprocess

import pytest

from tests.e2e import add_one
from tests.e2e.relay import Relay
from tests.e2e.server import Installation, wait_until

pytestmark = pytest.mark.sweep


@pytest.fixture(scope="module")
def token(server):
    return server.new_token("terminal")


@pytest.fixture
def laptop(server, token, tmp_path):
    """Knows only the server's address and a token."""
    (tmp_path / "correct.py").write_text(add_one.CORRECT)
    return Installation(tmp_path, environment={"KERNELGRADE_URL": server.url, "KERNELGRADE_TOKEN": token})


def test_a_correct_file_shows_each_case_once_and_exits_0(laptop):
    finished = laptop.run("submit", add_one.SLUG, "correct.py")

    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.startswith("Accepted\n")
    assert finished.stderr.count("Passed  Example 1\n") == finished.stderr.count("Passed  N=100\n") == 1
    assert not (laptop.folder / "data").exists()


def test_a_wrong_file_saved_by_windows_exits_1(laptop):
    (laptop.folder / "wrong.py").write_text(add_one.WRONG, encoding="utf-16", newline="\r\n")

    finished = laptop.run("submit", add_one.SLUG, "wrong.py")

    assert finished.returncode == 1, finished.stderr
    assert finished.stdout.startswith("Wrong answer\n")
    assert "expected [2, 3, 4]" in finished.stdout
    assert "Failed  Example 1" in finished.stderr


def test_a_run_as_json_is_what_the_api_holds_whatever_was_printed(server, token, laptop):
    (laptop.folder / "chatty.py").write_text(add_one.solve_first_does(r'print("a\u2028b\n\ndata: c")'))

    finished = laptop.run("submit", add_one.SLUG, "chatty.py", "--run", "--json")

    submission = json.loads(finished.stdout)
    assert (finished.returncode, submission["mode"]) == (0, "run")
    assert [case["printed"] for case in submission["cases"]] == ["a\u2028b\n\ndata: c\n"]

    headers = {"Authorization": f"Bearer {token}"}
    assert submission == server.client.get(f"/api/v1/submissions/{submission['id']}", headers=headers).json()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add-on", "correct.py"], "Did you mean 'add-one'?"),
        (["add-one", "absent.py"], "Cannot read absent.py"),
        (["add-one", "correct.py", "--token", "wrong"], "does not accept this API token"),
        (["add-one", "correct.py", "--token", "“pasted”"], "not an API token"),
        (["add-one", "correct.py", "--token", ""], "KERNELGRADE_TOKEN"),
        (["add-one", "correct.py", "--url", "127.0.0.1"], "address must look like"),
    ],
)
def test_wrong_use_exits_2(laptop, arguments, message):
    finished = laptop.run("submit", *arguments)

    assert (finished.returncode, finished.stdout) == (2, "")
    assert message in finished.stderr


def test_the_suffix_names_the_language_unless_the_option_does(laptop):
    (laptop.folder / "misnamed.cu").write_text(add_one.CORRECT)

    by_suffix = laptop.run("submit", add_one.SLUG, "misnamed.cu")
    by_option = laptop.run("submit", add_one.SLUG, "misnamed.cu", "--run", "--language", "triton")

    assert (by_suffix.returncode, by_option.returncode) == (2, 0)
    assert "takes Triton, not CUDA C++" in by_suffix.stderr


def test_an_unreachable_server_exits_3(laptop):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        finished = laptop.run("submit", add_one.SLUG, "correct.py", "--url", url)

    assert finished.returncode == 3
    assert finished.stderr.startswith(f"Cannot reach {url}")


def test_a_gpu_that_no_worker_has_exits_3(laptop):
    finished = laptop.run("submit", add_one.SLUG, "correct.py", "--gpu", "Voodoo 2")

    assert (finished.returncode, finished.stdout) == (3, "")
    assert "No worker with this GPU is up" in finished.stderr


def test_a_dropped_stream_is_picked_up_again(server, laptop):
    with Relay(server.url, cuts=2) as relay:
        finished = laptop.run("submit", add_one.SLUG, "correct.py", "--url", relay.url)

    assert finished.returncode == 0, finished.stderr
    assert relay.cuts_left == 0
    assert finished.stderr.count("The connection was lost") == 1
    assert finished.stderr.count("Passed  Example 1") == 1


def test_a_stream_that_never_comes_back_exits_3(server, laptop):
    with Relay(server.url, cuts=1000) as relay:
        finished = laptop.run("submit", add_one.SLUG, "correct.py", "--url", relay.url, "--patience", "1")

    assert (finished.returncode, finished.stdout) == (3, "")
    assert f"Submitted: {relay.url}/submissions/" in finished.stderr
    assert "Gave up" in finished.stderr


def test_the_place_in_the_queue_shows_at_once_and_a_cancellation_exits_1(server, token, laptop, request):
    ahead = server.submit(add_one.SLUG, add_one.solve_first_does("import time; time.sleep(3600)"))
    request.addfinalizer(lambda: server.client.post(f"/api/v1/submissions/{ahead}/cancel").raise_for_status())
    wait_until(lambda: server.fetch(ahead)["status"] == "running", "the worker was busy")

    command = [*laptop.command, "submit", add_one.SLUG, "correct.py"]
    with subprocess.Popen(
        command, cwd=laptop.folder, env=laptop.environment, stderr=subprocess.PIPE, text=True
    ) as process:
        submission_id = process.stderr.readline().strip().rpartition("/")[2]
        assert process.stderr.readline() == "Place 1 in the queue.\n"

        headers = {"Authorization": f"Bearer {token}"}
        server.client.post(f"/api/v1/submissions/{submission_id}/cancel", headers=headers).raise_for_status()

        assert process.stderr.read() == "The submission was cancelled.\n"
    assert process.returncode == 1
