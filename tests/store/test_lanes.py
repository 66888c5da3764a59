from datetime import timedelta

import pytest
from sqlalchemy import Text, func, literal, select, text, update

from grader.batches import Entry, Options
from store import batches, heartbeats, overview, queue, quotas, regrade_copies, stranded, submissions, users
from store.batch_tables import BatchRow
from store.columns import now
from store.models import Role, SubmissionRow
from tests.store.abilities import VIRTUAL_GPU, abilities
from tests.store.results import failed

H200 = abilities(scan="v1", sort="v1")
LAPTOP = abilities(VIRTUAL_GPU, scan="v1", sort="v1")
ROWS_READ = (
    "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname ~ 'submissions|batch'"
)


@pytest.fixture
def trainer(commit):
    return commit(users.add, "trainer", Role.SERVICE, None)


@pytest.fixture
def send(commit, trainer):
    def send(*problems):
        entries = (Entry(problem=problem, source=f"{place}") for place, problem in enumerate(problems))
        items = [batches.Item(entry, "v1", "triton", None, None) for entry in entries]
        return commit(batches.add, trainer, items, Options(), timedelta(days=1))

    return send


def work_of(session, query):
    """The rows and index entries that PostgreSQL reads, or tens of the steps of SQLite's program."""
    if session.get_bind().dialect.name == "postgresql":
        before = session.scalar(text(ROWS_READ))
        query(session)
        return session.scalar(text(ROWS_READ)) - before

    steps, driver = [], session.connection().connection.driver_connection
    driver.set_progress_handler(lambda: steps.append(None), 10)
    try:
        query(session)
    finally:
        driver.set_progress_handler(None, 0)
    return len(steps)


class TestCost:
    @pytest.fixture
    def database(self, own_database):
        """The shared one has the plans and the statistics that other tests have left."""
        return own_database

    def test_a_long_queue_costs_no_more_than_a_short_one(self, commit, send, submit, ada, trainer):
        batch, waiting = send(*["scan", "sort"] * 5), submit(problem="other")
        queries = {
            "claim": lambda session: queue.claim(session, "h200", H200),
            "claim nothing": lambda session: queue.claim(session, "laptop", LAPTOP),
            "places": submissions.unfinished_stamps,
            "place": lambda session: submissions.find(session, waiting.id, ada),
            "quota": lambda session: quotas.queued(session, ada),
            "backlogs": overview.backlogs,
            "sweep": stranded.sweep,
            "status": lambda session: batches.find(session, batch.id, trainer),
            "lines": lambda session: batches.lines(session, batch, 0, 10),
        }
        send(*["scan", "sort"] * 750)
        commit(heartbeats.beat, "h200", H200)

        work = {name: commit(work_of, query) for name, query in queries.items()}
        assert {name: amount for name, amount in work.items() if amount > 300} == {}


def test_lanes_keep_the_order_of_arrival_and_hide_nothing_from_a_worker(commit, send):
    send("other", "scan", "sort", "sort", "scan")
    commit(queue.claim, "dead", H200, timedelta(0))
    assert commit(queue.claim, "h200", H200).source == "2"
    commit(queue.expire_leases)

    assert [commit(queue.claim, "h200", H200).source for _ in range(3)] == ["1", "3", "4"]
    assert commit(queue.claim, "h200", H200) is None


@pytest.mark.parametrize("setting", ["cluster"])
def test_a_claim_passes_over_what_another_is_claiming(database, commit, send):
    send("sort", "scan", "scan")

    with database.transaction() as first, database.transaction() as second:
        jobs = [queue.claim(first, "a", H200), queue.claim(second, "b", H200), commit(queue.claim, "c", H200)]

    assert [job.source for job in jobs] == ["0", "1", "2"]


def test_a_regrades_copies_form_lanes_by_what_they_ask_for(commit, submit):
    for language in ("triton", "triton", "cuda"):
        submit(language=language)
        commit(queue.finish, commit(queue.claim, "h200", H200), failed(""))
    commit(regrade_copies.queue_copies, 1, SubmissionRow.user_id.is_not(None), "v1", literal(None, Text))

    lanes = commit(lambda session: session.scalars(select(SubmissionRow.lane).filter_by(user_id=None)).all())
    assert sorted(map(lanes.count, lanes)) == [1, 2, 2]
    assert commit(overview.in_background) == 3


def test_a_stranded_lane_ends_but_for_what_has_only_just_come(commit, send, trainer):
    old = send("other", "scan", "other", "other")
    commit(heartbeats.beat, "h200", H200)
    assert commit(stranded.sweep) == []

    long_ago, rows = now() - 2 * stranded.GRACE, update(SubmissionRow)
    is_marked = SubmissionRow.stranded_at.is_not(None)
    commit(lambda session: session.execute(rows.values(created_at=long_ago)))
    commit(lambda session: session.execute(rows.where(is_marked).values(stranded_at=long_ago)))
    send("other")

    assert len(commit(stranded.sweep)) == 3
    assert [line.ungraded for line in commit(batches.lines, old, 0, 10)] == ["platform"] * 3
    assert commit(batches.queued, trainer) == 2


def test_a_sweep_deletes_only_so_much(commit, send, monkeypatch):
    monkeypatch.setattr(queue, "MOST_IN_A_SWEEP", 3)
    for _ in range(3):
        send("scan", "sort")
    commit(lambda session: session.execute(update(BatchRow).values(expires_at=now() - timedelta(hours=1))))

    for left in (2, 0):
        commit(batches.expire)
        assert commit(lambda session: session.scalar(select(func.count(SubmissionRow.number)))) == left
