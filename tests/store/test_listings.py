import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from sqlalchemy import Text, cast, func, select, text

from app.courses import assignments, regrades
from grader.results import Result
from store import listings, queue, regrade_copies, submissions
from store.listings import ListingRow
from store.models import SubmissionRow
from tests.courses.conftest import Classroom
from tests.e2e.server import CHECKOUT
from tests.store.abilities import abilities
from tests.store.released.dumps import restore
from tests.store.results import timed

RECORDED = Result.model_validate(
    json.loads((CHECKOUT / "tests/e2e/recorded/sdpa-three-stage.json").read_text())
)
MENDED = SimpleNamespace(slug="scan", version="v2")


@pytest.fixture
def room(commit):
    return Classroom(commit)


def sizes(session):
    """The rows in `submissions` and in `listings`."""
    return tuple(session.scalar(select(func.count()).select_from(row)) for row in (SubmissionRow, ListingRow))


def result_of(room, submission_id):
    return room.commit(submissions.find, submission_id, room.one).result


def test_a_real_result_reads_back_whole_and_its_listings_are_stored_once_and_small(room, commit):
    ids = [room.submit(room.one, RECORDED) for _ in range(3)]

    assert [result_of(room, each) for each in ids] == [RECORDED] * 3
    assert commit(sizes) == (3, 6)

    def total(column):
        return commit(lambda session: session.scalar(select(func.sum(func.length(column)))))

    stored = total(ListingRow.compressed) + total(cast(SubmissionRow.result, Text))
    assert stored < 3 * len(RECORDED.model_dump_json()) / 6


def test_a_listing_may_be_empty_missing_repeated_or_spell_anothers_digest(room):
    room.submit(room.two, timed(kernel="secret"))
    digest = listings.abridged(timed(kernel="secret")).timing.kernels[0].ptx

    (kernel,) = timed().timing.kernels
    forms = [("", None), ("µ 🙂", "µ 🙂"), (digest, "µ 🙂")]
    kernels = tuple(kernel.model_copy(update={"triton_ir": ir, "ptx": ptx}) for ir, ptx in forms)
    result = timed().model_copy(update={"timing": timed().timing.model_copy(update={"kernels": kernels})})

    assert result_of(room, room.submit(room.one, result)) == result


@pytest.mark.parametrize("ending", ["discarded", "assignment deleted"])
def test_a_regrade_that_is_dropped_frees_all_that_was_only_its_own(room, commit, ending):
    assignment = room.assign()
    ids = [room.submit(room.one, timed()) for _ in range(4)]
    regrade = commit(regrades.start, room.course, assignment, MENDED)
    room.grade_next(timed(), "v2")
    room.grade_next(timed(kernel="new"), "v2")
    running = commit(queue.claim, "worker", abilities(scan="v2"))
    assert commit(sizes) == (8, 4)

    if ending == "discarded":
        commit(regrades.discard, regrade)
    else:
        commit(assignments.remove, assignment)

    assert not commit(queue.finish, running, timed(kernel="late"))
    assert commit(sizes) == (4, 2)
    assert [result_of(room, each) for each in ids] == [timed()] * 4


def test_an_applied_regrade_keeps_the_listings_of_both_results_when_its_copies_go(room, commit):
    assignment = room.assign()
    submission_id = room.submit(room.one, timed(kernel="old"))
    for _ in range(2):
        regrade = commit(regrades.start, room.course, assignment, MENDED)
        room.grade_next(timed(kernel="new"), "v2")
        commit(
            regrades.apply,
            room.course,
            assignment,
            commit(regrades.find, assignment, regrade.id),
            MENDED,
            room.instructor,
        )

    copies = select(SubmissionRow.source, SubmissionRow.result).filter_by(user_id=None)
    assert commit(lambda session: session.execute(copies).all()) == [("", None)] * 2

    commit(assignments.remove, assignment)

    submission = commit(submissions.find, submission_id, room.one)
    earlier = commit(regrade_copies.earlier_results, submission)
    assert commit(sizes) == (1, 4)
    assert submission.result == timed(kernel="new")
    assert [each.result for each in earlier] == [timed(kernel="new"), timed(kernel="old")]


@pytest.mark.parametrize("setting", ["cluster"])
def test_a_listing_that_is_coming_into_use_is_not_freed(room, database, commit):
    room.submit(room.one, timed(ranked=False))
    commit(lambda session: session.execute(text("DELETE FROM submissions")))
    submission_id = room.submit(room.one, None)
    job = commit(queue.claim, "worker", abilities(scan="v1"))

    with ThreadPoolExecutor(1) as other, database.transaction() as session:
        queue.finish(session, job, timed(ranked=False))
        other.submit(commit, listings.free_unused).result()

    assert result_of(room, submission_id) == timed(ranked=False)


def test_the_upgrade_moves_listings_out_and_frees_a_discarded_regrade(database_url):
    with restore(database_url) as database:
        database.migrate()

        with database.transaction() as session:
            # Two forms each of the kernels named scores, model, regraded and pending.
            assert sizes(session) == (12, 8)
            for table in ("submissions", "earlier_results"):
                assert ".entry" not in str(session.execute(text(f"SELECT result FROM {table}")).all())
