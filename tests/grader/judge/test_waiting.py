"""The judge's waits: each can be cancelled, and works whatever the number of its descriptor."""

import os
import resource
import socket
import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest

from grader.cancellation import cancelled_after, cancelled_by, own_time, raise_if_cancelled
from grader.devices.cuda.turn import GpuTurn
from grader.errors import Cancelled
from grader.judge import Grader
from grader.languages import Language
from grader.messages import Compiled
from grader.problems import BUILT_IN_PROBLEMS, load_problem
from grader.results import Mode, Verdict
from grader.sandbox.channel import Channel
from grader.sandbox.client import Sandbox
from grader.sandbox.policy import Exit

PROBLEM = load_problem(BUILT_IN_PROBLEMS / "vector-add")
MODEL = PROBLEM.model_path(Language.TRITON).read_text()
ENDLESS = """
import ctypes
ctypes.CDLL(None).prctl(15, b"endless-job", 0, 0, 0)
while True:
    pass
"""


def endless_jobs():
    children = {child.pid for child in psutil.Process().children(recursive=True)}
    named = (each for each in psutil.process_iter(["name"]) if each.info["name"] == "endless-job")
    return [each for each in named if each.pid in children]


def set_soon():
    event = threading.Event()
    threading.Timer(0.2, event.set).start()
    return event


def test_a_cancelled_grading_leaves_no_process_and_the_grader_usable(grader):
    cancel, jobs = threading.Event(), []

    def cancel_once_running():
        while not jobs:
            time.sleep(0.1)
            jobs.extend(endless_jobs())
        cancel.set()

    threading.Thread(target=cancel_once_running, daemon=True).start()
    with pytest.raises(Cancelled):
        grader.grade(PROBLEM, ENDLESS, cancel=cancel)

    assert not any(job.is_running() for job in jobs)
    assert endless_jobs() == []
    assert grader.grade(PROBLEM, MODEL, Mode.RUN, cancel=threading.Event()).verdict is Verdict.ACCEPTED


def test_a_job_that_has_stopped_reading_cannot_hold_off_a_cancellation():
    ours, theirs = zip(*(socket.socketpair() for _ in range(3)), strict=True)
    with theirs[0], theirs[1], theirs[2]:
        Channel(theirs[2]).send(Exit(code=-9))

        with pytest.raises(Cancelled), cancelled_by(set_soon()):
            Sandbox(*ours).send(Compiled(archive=bytes(2 << 20)), time.monotonic() + 60)


def test_the_wait_for_a_gpu_can_be_cancelled(tmp_path):
    with GpuTurn("gpu", tmp_path), GpuTurn("gpu", tmp_path) as second:
        with pytest.raises(Cancelled), cancelled_by(set_soon()):
            second.be_alone()

        # The turnstile is free again.
        with GpuTurn("gpu", tmp_path):
            pass


def test_the_wait_for_a_gpu_uses_up_only_a_limit_on_the_wall_clock(tmp_path, monkeypatch):
    now = [time.monotonic()]
    with ExitStack() as other, GpuTurn("gpu", tmp_path) as turn:

        def an_hour_passes(_seconds):
            now[0] += 3600
            other.close()

        clock = SimpleNamespace(monotonic=lambda: now[0], sleep=an_hour_passes)
        monkeypatch.setattr("grader.cancellation.time", clock)

        other.enter_context(GpuTurn("gpu", tmp_path))
        with cancelled_after(10, own_time):
            turn.be_alone()
            now[0] += 11
            with pytest.raises(Cancelled):
                raise_if_cancelled()

        turn.share()
        other.enter_context(GpuTurn("gpu", tmp_path))
        with pytest.raises(Cancelled), cancelled_after(10, clock.monotonic):
            turn.be_alone()


def test_a_process_with_1100_open_files_can_grade():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for _ in range(1100):
            stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))

        with Grader() as grader:
            assert grader.grade(PROBLEM, MODEL, Mode.RUN).verdict is Verdict.ACCEPTED
