from datetime import timedelta

import pytest
from sqlalchemy import select, update

from grader.results import Result
from store import leaderboard, moderation, queue, regrade_copies, retimings
from store.columns import now
from store.models import SubmissionRow
from tests.store.abilities import abilities
from tests.store.results import failed, timed

H200 = abilities(scan="v1")


@pytest.fixture
def entry(commit, submit):
    submission = submit()
    commit(queue.finish, commit(queue.claim, "worker", H200), timed(14, clock="events"))
    return submission


@pytest.fixture
def next_copy(commit):
    def next_copy(gpu="H200", version="v1"):
        commit(retimings.request, gpu, {"scan": version})
        commit(regrade_copies.free_discarded)
        return commit(queue.claim, "worker", H200)

    return next_copy


def times(commit):
    return {board.clock: board.entries[0].median_us for board in commit(leaderboard.boards, "scan", "v1")}


def test_an_entry_is_timed_again_once_and_its_result_stays(commit, entry, reload, next_copy):
    copy = next_copy()
    assert next_copy() is None

    commit(queue.finish, copy, timed(11.5))

    sources = commit(lambda session: session.scalars(select(SubmissionRow.source).order_by("number")).all())
    assert sources == [copy.source, ""]
    assert times(commit) == {"profiler": 11.5, "events": 14}
    assert reload(entry).result.timing.median_us == 14
    assert next_copy() is None


def test_a_waiting_copy_goes_with_its_authors_account(commit, entry, ada):
    def sources(session):
        return session.scalars(select(SubmissionRow.source)).all()

    commit(retimings.request, "H200", {"scan": "v1"})
    assert commit(sources) == ["pass", "pass"]

    commit(moderation.remove, ada)
    assert commit(sources) == []


def test_only_the_same_gpu_and_version_time_it(entry, next_copy):
    assert next_copy(gpu="A100") is None
    assert next_copy(version="v2") is None


def test_an_entry_that_fails_today_keeps_its_verdict_and_gets_no_time(commit, entry, reload, next_copy):
    commit(queue.finish, next_copy(), failed("a race"))

    assert times(commit) == {"events": 14}
    assert reload(entry).result.verdict == "accepted"
    assert next_copy() is None


def test_a_failure_of_the_platform_is_tried_again_later(commit, entry, next_copy):
    commit(queue.finish, next_copy(), Result(verdict="internal_error", summary="", device=None))
    assert next_copy() is None

    commit(
        lambda session: session.execute(update(SubmissionRow).values(finished_at=now() - timedelta(days=1)))
    )

    assert next_copy() is not None
