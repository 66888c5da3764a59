"""A worker with several threads, whose grader ends a job only when the test says so."""

import threading
from contextlib import closing
from datetime import timedelta

from grader.batches import Entry, Options
from grader.errors import Cancelled
from grader.languages import Language
from store import batches, users
from store.models import Role
from tests.e2e import add_one
from tests.e2e.server import wait_until
from tests.store.abilities import GPU
from tests.store.results import timed
from tests.workers.test_worker import VERSION, Bench
from workers.broker import FOLDER_URL, Broker
from workers.worker import Worker


class HeldGrader:
    device, languages = GPU, tuple(Language)

    def __init__(self):
        self.in_hand, self.may_end = set(), set()

    def grade(self, _problem, source, cancel, **_):
        self.in_hand.add(source)
        try:
            while source not in self.may_end:
                if cancel.wait(0.01):
                    raise Cancelled
            return timed().model_copy(update={"timing": None})
        finally:
            self.in_hand.remove(source)


def test_a_learner_shares_the_card_with_one_job_of_a_service_at_most(own_database, tmp_path, monkeypatch):
    monkeypatch.setattr("workers.worker._TICK_SECONDS", 0.1)
    grader = HeldGrader()

    def hold(*sources):
        wait_until(lambda: grader.in_hand == set(sources), f"it held {sources}")
        threading.Event().wait(0.3)
        assert grader.in_hand == set(sources)

    with closing(Broker(FOLDER_URL, tmp_path / "broker")) as broker:
        bench = Bench(own_database, broker, grader)
        bench.worker = Worker(own_database, broker, bench.catalog, grader, concurrency=4)
        service = bench.commit(users.add, "trainer", Role.SERVICE, None)
        entries = (Entry(problem=add_one.SLUG, source=source) for source in "abcde")
        items = [batches.Item(entry, VERSION, Language.TRITON, None, None) for entry in entries]
        batch = bench.commit(batches.add, service, items, Options(), timedelta(days=1))

        with bench.running():
            try:
                hold("a", "b", "c")
                bench.submit("learner")
                hold("a", "learner")
                grader.may_end.add("a")
                hold("learner")
                grader.may_end.add("learner")
                hold("b", "c", "d")
            finally:
                grader.may_end.update("abcde", ["learner"])
            wait_until(lambda: bench.commit(batches.find, batch.id, service).done, "the batch was done")

    assert bench.commit(batches.find, batch.id, service).verdicts == {"accepted": 5}
