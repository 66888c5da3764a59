from datetime import timedelta

import pytest

from grader.results import Device
from store import heartbeats, queue, stranded, submissions, users
from store.models import Role
from store.scheduling import RUNS_IN_A_ROW, Streak
from tests.store.abilities import INTERPRETER, abilities

H200 = abilities(scan="v1")
A100 = abilities(Device(kind="gpu", name="A100"), scan="v1")
LAPTOP = abilities(INTERPRETER, scan="v1")


@pytest.fixture
def line_up(commit, submit):
    """Queue one submission for each letter, which names its user. Only capitals are Submits."""

    def line_up(letters):
        def author(name):
            return commit(users.find, name) or commit(users.add, name, Role.LEARNER, None)

        modes = {True: "submit", False: "run"}
        return [submit(author(letter), source=letter, mode=modes[letter.isupper()]) for letter in letters]

    return line_up


@pytest.fixture
def take(commit):
    """The letters of the next submissions that a worker takes."""
    streaks = {}

    def take(count, worker="worker"):
        letters = ""
        for _ in range(count):
            streak = streaks.get(worker, Streak())
            job = commit(queue.claim, worker, H200, streak=streak)
            streaks[worker] = streak.after(job.user_id, job.mode)
            letters += job.source
        return letters

    return take


@pytest.mark.parametrize("flood", ["A" * 100, "a" * 100, "Aa" * 50], ids=["submits", "runs", "both"])
@pytest.mark.parametrize("newcomer", "Bb")
def test_a_hundred_submissions_delay_another_user_by_one_job_a_worker(line_up, take, flood, newcomer):
    line_up(flood + newcomer)

    assert newcomer in "".join(take(1, worker) for worker in "xyzx")


def test_a_newcomer_waits_only_for_the_job_that_is_running(line_up, take):
    line_up("AAAAA")
    take(1)
    line_up("B")

    assert take(1) == "B"


def test_users_take_turns_in_the_order_of_their_arrival(line_up, take):
    line_up("AAAABBC")

    assert take(7) == "ABCABAA"


def test_runs_go_first_and_do_not_starve_submits(line_up, take):
    line_up("AB" + "cd" * 5)

    assert RUNS_IN_A_ROW == 3
    assert take(12) == "cdcAdcdBcdcd"


def test_a_users_runs_do_not_send_their_submit_to_the_back(line_up, take):
    line_up("ABCDab")

    assert take(6) == "abABCD"


def test_an_interrupted_submission_goes_first(commit, line_up, take):
    line_up("A")
    commit(queue.claim, "dead", H200, timedelta(0))
    line_up("bC")
    commit(queue.expire_leases)

    assert take(3) == "AbC"


def test_positions_foretell_the_order(commit, line_up, take):
    queued = line_up("AAABcB")

    stamps = commit(submissions.unfinished_stamps)

    assert [stamps[submission.id].queue_position for submission in queued] == [2, 4, 6, 3, 1, 5]
    assert take(6) == "cABABA"


def test_only_the_named_gpu_takes_a_submission(commit, submit):
    named = submit(wanted_gpu="A100")

    assert [commit(queue.claim, "other", worker) for worker in (H200, LAPTOP)] == [None, None]
    assert commit(queue.claim, "a100", A100).submission_id == named.id


def test_a_submission_whose_gpu_is_gone_is_told_so(commit, submit, reload):
    named = submit(wanted_gpu="A100")
    commit(heartbeats.beat, "h200", H200)
    commit(heartbeats.beat, "a100", A100, fault="The self-test kernel failed.")

    commit(stranded.sweep, timedelta(0))

    assert "No worker with the GPU A100 is up" in reload(named).result.summary


def test_the_interpreter_leaves_submits_to_a_live_gpu(commit, line_up):
    line_up("Ab")
    commit(heartbeats.beat, "h200", H200)

    assert commit(queue.claim, "laptop", LAPTOP).source == "b"
    assert commit(queue.claim, "laptop", LAPTOP) is None

    commit(heartbeats.beat, "h200", H200, is_draining=True)
    assert commit(queue.claim, "laptop", LAPTOP).source == "A"
