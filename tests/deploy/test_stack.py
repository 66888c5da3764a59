import signal

import httpx
import pytest

from tests.e2e import add_one
from tests.e2e.server import PATIENCE_SECONDS, wait_until

pytestmark = pytest.mark.sweep


def test_the_services_start_grade_and_drain(stack):
    assert stack.is_healthy("postgres")
    assert stack.is_healthy("redis")
    assert not stack.is_healthy("redis", REDISCLI_AUTH="wrong")
    assert not stack.is_healthy("web")

    migrated = stack.run("migrate")
    assert migrated.returncode == 0, migrated.stderr
    stack.run("web", "kernelgrade", "user", "add", "ada")
    token = stack.run("web", "kernelgrade", "user", "token", "ada").stdout.strip()

    client = httpx.Client(
        base_url=f"http://127.0.0.1:{stack.web_port}/api/v1",
        headers={"Authorization": f"Bearer {token}"},
        timeout=PATIENCE_SECONDS,
        trust_env=False,
    )
    with client, stack.up("web") as web, stack.up("worker-cpu") as worker:
        assert stack.is_healthy("web")
        assert stack.is_healthy("worker-cpu")

        source = add_one.solve_first_does("import time\ntime.sleep(0.2)")
        created = client.post("/submissions", json={"problem": add_one.SLUG, "source": source})
        path = f"/submissions/{created.raise_for_status().json()['id']}"
        wait_until(lambda: client.get(path).json()["status"] != "queued", "grading began")

        worker.send_signal(signal.SIGTERM)
        assert worker.wait(PATIENCE_SECONDS) == 0
        assert client.get(path).json()["verdict"] == "accepted"
        assert not stack.is_healthy("worker-cpu")

    assert web.returncode == 0
    assert list(stack.folder.iterdir()) == []
    assert "hunter2" not in migrated.stdout + "".join(log.read_text() for log in stack.logs.glob("*.log"))


def test_a_process_that_starts_before_the_database_fails_clearly(stack):
    stack.postgres.stop()
    assert not stack.is_healthy("postgres")

    for service in ("web", "worker-cpu"):
        finished = stack.run(service)

        assert finished.returncode == 3
        assert "The database failed" in finished.stderr and "refused" in finished.stderr
        assert "Traceback" not in finished.stderr and "hunter2" not in finished.stderr


def test_doctor_checks_the_servers_and_shows_no_password(stack):
    settings = stack.environment("web")
    database = settings["KERNELGRADE_DATABASE_URL"].replace("postgresql://", "postgres://")
    wrong_broker = settings["KERNELGRADE_BROKER_URL"].replace("hunter2", "hunter2wrong")

    # Asking for a GPU that is not there ends the slow part early.
    quickly = {"KERNELGRADE_DEVICE": "gpu", "CUDA_VISIBLE_DEVICES": ""}
    doctor = ("web", "kernelgrade", "doctor")
    right = stack.run(*doctor, KERNELGRADE_DATABASE_URL=f"{database}?sslpassword=hunter2", **quickly)
    wrong = stack.run(
        *doctor,
        KERNELGRADE_DATABASE_URL=database.replace("hunter2", "hunter2wrong"),
        KERNELGRADE_BROKER_URL=wrong_broker,
        **quickly,
    )

    assert "ok    database: postgresql://kernelgrade:***@127.0.0.1" in right.stdout
    assert "ok    broker: Redis at 127.0.0.1" in right.stdout
    assert "FAIL  database" in wrong.stdout and "FAIL  broker" in wrong.stdout
    assert "hunter2" not in right.stdout + right.stderr + wrong.stdout + wrong.stderr
