"""The worker's side of a verification. A few lines of Python stand for its child."""

import sys

import psutil
import pytest

from grader.problems import Catalog
from store import heartbeats, uploads, users
from store.models import Role
from store.shelf import Shelf
from tests.e2e.server import wait_until
from tests.store.abilities import GPU, VIRTUAL_GPU, abilities
from tests.store.uploading import add
from workers.verifier import Verifier

CHILD = """
import json, os, sys, time

def find(level, detail):
    os.write(0, json.dumps({"level": level, "place": "reference.py", "detail": detail}).encode() + b"\\n")

assert os.path.exists(sys.argv[1] + "/reference.py")
find("ok", str(os.getpid()))
"""
ENDS, HANGS = "os.write(0, b'\\n')", "time.sleep(60)"


@pytest.fixture
def setting():
    return "laptop"


@pytest.fixture
def upload(commit, monkeypatch):
    """Reads it as it is now."""
    monkeypatch.setattr("workers.verifier._TICK_SECONDS", 0.05)
    monkeypatch.setattr("workers.verifier._STOP_SECONDS", 60)
    admin = commit(users.add, "admin-1", Role.ADMIN, None)
    upload_id = commit(add, admin)
    return lambda: commit(uploads.find, upload_id, admin)


@pytest.fixture
def verifier(database):
    return lambda last_line, time_scale=1: Verifier(
        database, Shelf(Catalog()), [sys.executable, "-S", "-c", CHILD + last_line], time_scale
    )


@pytest.mark.parametrize(
    ("last_line", "time_scale", "status", "last_finding"),
    [
        (f"find('warning', 'close'); {ENDS}", 1, "passed", "close"),
        (f"find('fault', 'wrong'); {ENDS}", 1, "failed", "wrong"),
        ("sys.exit(0)", 1, "failed", "crashed"),
        ("os.write(0, b'{'); os._exit(1)", 1, "failed", "crashed"),
        (HANGS, 1e-4, "failed", "was stopped after"),
    ],
)
def test_only_a_whole_verification_without_a_fault_passes(
    upload, verifier, last_line, time_scale, status, last_finding
):
    verifier(last_line, time_scale).verify_next(abilities)

    assert (upload().status, upload().is_live, upload().device) == (status, status == "passed", GPU.name)
    assert last_finding in upload().findings[-1].detail


@pytest.mark.parametrize("is_withdrawn", [False, True])
def test_the_child_ends_when_the_worker_stops_or_the_upload_is_withdrawn(
    upload, verifier, commit, is_withdrawn
):
    with verifier(HANGS).running(abilities):
        (finding,) = wait_until(lambda: upload().findings, "a finding was shown")
        child = psutil.Process(int(finding.detail))
        if is_withdrawn:
            commit(uploads.withdraw, upload())
            wait_until(lambda: not child.is_running(), "the child had ended")

    assert not child.is_running()
    assert upload().status == ("cancelled" if is_withdrawn else "queued")


def test_the_virtual_gpu_leaves_an_upload_to_a_card(upload, verifier, commit):
    commit(heartbeats.beat, "card", abilities(GPU))
    verifier(ENDS).verify_next(lambda: abilities(VIRTUAL_GPU))
    assert upload().status == "queued"

    commit(heartbeats.leave, "card")
    verifier(ENDS).verify_next(lambda: abilities(VIRTUAL_GPU))
    assert upload().is_live
