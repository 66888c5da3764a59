import pytest

from store import leaderboard, queue, users
from store.models import Role
from tests.store.abilities import abilities
from tests.store.results import failed, timed

LANGUAGES = ("triton", "cuda")


@pytest.fixture
def finish(commit, submit):
    def finish(result, **submission):
        queued = submit(**submission)
        job = commit(queue.claim, "worker", abilities(**{queued.problem: queued.problem_version}))
        commit(queue.finish, job, result)

    return finish


@pytest.fixture
def standings(commit):
    def standings(version="v1", limit=10):
        return {
            board.gpu: [(entry.rank, entry.user, entry.median_us) for entry in board.entries]
            for board in commit(leaderboard.boards, "scan", version, limit)
        }

    return standings


def test_each_user_has_their_best_time_on_each_gpu(commit, finish, standings):
    bob = commit(users.add, "bob", Role.LEARNER, None)
    for median_us in (20, 15, 30):
        finish(timed(median_us))
    finish(timed(12), author=bob)
    finish(timed(40, gpu="A100"))

    assert standings() == {"A100": [(1, "ada", 40)], "H200": [(1, "bob", 12), (2, "ada", 15)]}
    assert standings(limit=1) == {"A100": [(1, "ada", 40)], "H200": [(1, "bob", 12)]}


def test_problems_and_their_versions_are_ranked_apart(finish, standings):
    finish(timed(10))
    finish(timed(20), problem_version="v2")
    finish(timed(5), problem="another")

    assert standings("v1") == {"H200": [(1, "ada", 10)]}
    assert standings("v2") == {"H200": [(1, "ada", 20)]}


def test_only_times_that_can_be_trusted_are_ranked(finish, standings):
    finish(timed(ranked=False))
    finish(timed(sandboxed=False))
    finish(timed(), mode="run")
    finish(failed(""))

    assert standings() == {}


def test_times_within_the_spread_of_a_faster_one_tie_with_it(commit, finish):
    for number, median_us in enumerate([10.0, 10.2, 10.4, 10.5, 12.0]):
        finish(timed(median_us), author=commit(users.add, f"learner-{number}", Role.LEARNER, None))

    (board,) = commit(leaderboard.boards, "scan", "v1")

    ranks = [(entry.rank, entry.tied) for entry in board.entries]
    assert ranks == [(1, True), (1, True), (3, True), (3, True), (5, False)]


def test_a_noisy_time_does_not_reach_up_to_a_faster_one(commit, finish, standings):
    slow = timed(20)
    finish(slow.model_copy(update={"timing": slow.timing.model_copy(update={"spread_us": 50})}))
    finish(timed(10), author=commit(users.add, "learner-2", Role.LEARNER, None))

    assert standings() == {"H200": [(1, "learner-2", 10), (2, "ada", 20)]}


def test_a_board_shows_no_email_address(commit, submit):
    names = ["learner@one.example", "learner@two.example"]
    for name in names:
        submit(commit(users.add, name, Role.LEARNER, None))
        commit(queue.finish, commit(queue.claim, "worker", abilities(scan="v1")), timed())

    (board,) = commit(leaderboard.boards, "scan", "v1", also=names[1])

    assert [(entry.user, entry.own) for entry in board.entries] == [("learner@…", False), ("learner@…", True)]


def test_a_board_has_each_users_best_language_and_can_be_narrowed_to_one(commit, submit):
    for language, median_us in (("triton", 20), ("cuda", 12), ("triton", 15)):
        submit(language=language)
        commit(queue.finish, commit(queue.claim, "worker", abilities(scan="v1")), timed(median_us))

    def entries(language):
        (board,) = commit(leaderboard.boards, "scan", "v1", language=language)
        return [(entry.language, entry.median_us) for entry in board.entries]

    assert [entries(each) for each in (None, *LANGUAGES)] == [
        [("cuda", 12)],
        [("triton", 15)],
        [("cuda", 12)],
    ]


def test_times_of_two_clocks_never_meet(commit, finish):
    finish(timed(14, clock="events"))
    finish(timed(20))
    finish(timed(30), author=commit(users.add, "bob", Role.LEARNER, None))

    boards = commit(leaderboard.boards, "scan", "v1")

    assert [(board.clock, [entry.median_us for entry in board.entries]) for board in boards] == [
        ("profiler", [20, 30]),
        ("events", [14]),
    ]
    assert commit(leaderboard.times_of_others, "scan", "v1", timed().timing, 0) == [20, 30]
