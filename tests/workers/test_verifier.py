"""The worker's side of a verification. A few lines of Python stand for its child."""

import sys
from datetime import timedelta

import psutil
import pytest

from app.cli.terminal import ExitCode
from grader.problems import Catalog
from store import heartbeats, uploads, users, verifications
from store.models import Role
from store.shelf import Shelf
from tests.e2e.server import wait_until
from tests.store.abilities import GPU, VIRTUAL_GPU, abilities
from tests.store.folder_reads import reads_in_transactions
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
SELF_TEST_FAILS = f"sys.exit({ExitCode.PLATFORM_FAILURE:d})"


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
        database, Shelf(database, Catalog()), [sys.executable, "-S", "-c", CHILD + last_line], time_scale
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


@pytest.mark.parametrize("failure", ["self-test", "start", "disk"])
@pytest.mark.parametrize(("failures", "status"), [(2, "passed"), (3, "failed")])
def test_a_failure_of_the_platform_is_tried_again_and_never_laid_on_the_upload(
    upload, verifier, monkeypatch, failure, failures, status
):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(verifications, "RETRY_PAUSE", timedelta(0))
    for _ in range(failures):
        assert upload().status == "queued"
        with monkeypatch.context() as patch:
            if failure == "start":
                patch.setattr(f"{__name__}.CHILD", "import os; os._exit(9)\n")
            elif failure == "disk":
                patch.setattr("store.shelf.unpack", full_disk)
            verifier(SELF_TEST_FAILS).verify_next(abilities)
        assert upload().platform_failed

    verifier(ENDS).verify_next(abilities)
    assert (upload().status, upload().platform_failed) == (status, status == "failed")


def test_an_upload_is_unpacked_outside_any_transaction(upload, verifier, monkeypatch):
    reads = reads_in_transactions(monkeypatch)
    verifier(ENDS).verify_next(abilities)

    assert (upload().is_live, reads) == (True, set())


def test_the_platform_has_time_to_recover(upload, verifier):
    verifier(SELF_TEST_FAILS).verify_next(abilities)
    verifier(ENDS).verify_next(abilities)

    assert upload().status == "queued"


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
