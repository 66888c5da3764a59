import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from grader.devices.cuda.turn import GpuTurn
from grader.errors import Cancelled
from tests.e2e.server import wait_until


def test_timing_waits_for_other_gradings(tmp_path):
    events = []
    has_entered = threading.Event()

    def time_a_kernel():
        with GpuTurn("test", tmp_path) as turn:
            has_entered.set()
            turn.be_alone()
            events.append("timed")

    timer = threading.Thread(target=time_a_kernel)
    with GpuTurn("test", tmp_path):
        timer.start()
        assert has_entered.wait(60)
        timer.join(0.2)
        events.append("checked")
    timer.join()

    assert events == ["checked", "timed"]


def test_those_who_wait_for_the_clock_all_go_before_the_checks_go_on(tmp_path):
    events, both_wait = [], threading.Barrier(3)

    def time_a_kernel():
        with GpuTurn("test", tmp_path) as turn:
            both_wait.wait()
            turn.be_alone()
            events.append("timed")
            turn.share()
            events.append("checked")

    timers = [threading.Thread(target=time_a_kernel) for _ in range(2)]
    with GpuTurn("test", tmp_path):
        for timer in timers:
            timer.start()
        both_wait.wait()
        wait_until(lambda: shared_locks(tmp_path / "kernelgrade-gpu-test.turnstile") == 2, "both waited")
    for timer in timers:
        timer.join()

    assert events == ["timed", "timed", "checked", "checked"]


def test_a_whole_turn_waits_for_those_who_wait_for_the_clock_and_goes_before_newcomers(tmp_path):
    events = []

    def grade(name, whole=False):
        with GpuTurn("test", tmp_path, whole=whole) as turn:
            events.append(f"{name} began")
            turn.be_alone()
            turn.share()
            events.append(f"{name} ended")

    small, large, late = (
        threading.Thread(target=grade, args=each) for each in (["small"], ["large", True], ["late"])
    )
    with GpuTurn("test", tmp_path):
        small.start()
        wait_until(lambda: shared_locks(tmp_path / "kernelgrade-gpu-test.turnstile") == 1, "small waited")
        large.start()
        wait_until(lambda: shared_locks(tmp_path / "kernelgrade-gpu-test-memory.turnstile"), "large waited")
        late.start()
    for thread in (small, large, late):
        thread.join()

    assert events == [f"{name} {did}" for name in ("small", "large", "late") for did in ("began", "ended")]


def test_whole_turns_that_come_later_do_not_keep_the_turnstile_shut(tmp_path, monkeypatch):
    """Otherwise a batch of large tasks would keep every other grading waiting until its end."""
    turnstile, held = tmp_path / "kernelgrade-gpu-test-memory.turnstile", []

    def give_up(_seconds):
        held.append(shared_locks(turnstile))
        raise Cancelled

    with GpuTurn("test", tmp_path, whole=True):
        monkeypatch.setattr("grader.cancellation.time", SimpleNamespace(monotonic=float, sleep=give_up))
        with pytest.raises(Cancelled), GpuTurn("test", tmp_path, whole=True):
            pass

    assert held == [1]


def shared_locks(path):
    lines = Path("/proc/locks").read_text().splitlines()
    return sum(" READ " in line and f":{path.stat().st_ino} " in line for line in lines)
