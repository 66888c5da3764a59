import json
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from app.limits import Limits
from grader.results import Failure, Result
from store import batches, queue, usage
from store.batch_tables import BatchRow
from store.columns import now
from store.models import SubmissionRow
from tests.app.conftest import at_once
from tests.app.test_privacy import BATCH_ROUTES, all_rows, readable
from tests.e2e import add_one
from tests.store.results import timed

BATCHES = "/api/v1/batches"


def entry(source="pass", **changes):
    return {"problem": add_one.SLUG, "source": source} | changes


def post(client, *entries, key=None, **fields):
    headers = {"Content-Type": "application/json"} | ({"Idempotency-Key": key} if key else {})
    return client.post(BATCHES, content=json.dumps({"submissions": entries, **fields}), headers=headers)


def send(client, *entries, **fields):
    return post(client, *entries, **fields).raise_for_status().headers["Location"]


def lines(client, address, **query):
    text = client.get(f"{address}/results", params=query).raise_for_status().text
    return [json.loads(line) for line in text.splitlines()]


def stored(session):
    return session.scalar(select(func.count(SubmissionRow.number)))


@pytest.fixture
def limits():
    return Limits(queued_per_service=1000, submissions_per_minute=2)


@pytest.fixture
def trainer(new_client):
    return new_client("trainer", "service")


def test_results_come_in_the_order_of_their_ending_and_resume_from_a_cursor(trainer, claim, commit):
    tag = "é\u2028\0=1"
    address = send(trainer, entry(tag="slow"), entry(tag=tag), entry(), options={"timing": False})
    slow, quick = claim(), claim()
    assert (slow.options.timing, lines(trainer, address, wait=0.01)) == (False, [])

    commit(queue.finish, quick, result := timed())
    (first,) = lines(trainer, address)
    assert (first["cursor"], first["index"], first["tag"], first["correct"]) == (1, 1, tag, True)
    assert first["speedup"] == result.timing.baseline_us / result.timing.median_us
    assert first["result"] == result.model_dump(mode="json")

    commit(queue.finish, slow, timed())
    assert not trainer.get(address, params={"wait": 0.01}).json()["done"]
    state = trainer.post(f"{address}/cancel").json()
    assert (state["done"], state["verdicts"], state["statuses"]["cancelled"]) == (True, {"accepted": 2}, 1)

    rest = lines(trainer, address, after=1)
    assert [(line["cursor"], line["index"], line["ungraded"]) for line in rest] == [
        (2, 0, None),
        (3, 2, "cancelled"),
    ]
    assert lines(trainer, address) == [first, *rest]
    assert lines(trainer, address, after=3, wait=60) == []
    assert trainer.get(BATCHES).json() == [state]


def test_a_garbled_source_is_only_its_own_compile_error(trainer):
    address = send(
        trainer, *map(entry, ("", "pass", "a\0", "\ud800", "#" * 300_000, "é" * 400_000, None, [7]))
    )

    found = at_once(lambda _: lines(trainer, address), range(3))
    assert found[0] == found[1] == found[2]
    assert {line["index"]: line["result"]["verdict"] for line in found[0]} == dict.fromkeys(
        (0, 2, 3, 4, 5, 6, 7), "compile_error"
    )


def test_a_line_tells_what_the_device_lacks_from_a_failure_of_the_platform(trainer, finish):
    address = send(trainer, entry(), entry())
    for failure in (Failure(message="", unsupported=True), Failure(message="")):
        finish(Result(verdict="internal_error", summary="", device=None, failure=failure))

    assert [line["ungraded"] for line in lines(trainer, address)] == ["unsupported", "platform"]


def test_a_retry_gets_the_same_batch(trainer, commit):
    assert len(set(at_once(lambda _: send(trainer, entry(), entry(), key="step-1"), range(3)))) == 1
    assert post(trainer, entry(), key="step-1").status_code == 422
    assert commit(stored) == 2


def test_a_refused_batch_queues_nothing(trainer, commit):
    unknown = post(trainer, entry(), entry(problem="nothing"))
    assert (unknown.status_code, unknown.json()["detail"][:14]) == (422, "submissions.1:")
    for entries in ([], [entry()] * 1001, [entry(tag="\ud800")], [entry(problem="a\0")]):
        assert post(trainer, *entries).status_code == 422
    assert post(trainer, entry(), options={"time_limit": 0}).status_code == 422
    assert post(trainer, entry("#" * 2**25)).status_code == 413
    assert commit(stored) == 0


def test_a_service_has_its_own_limit_and_no_place_on_a_board(trainer, finish):
    for _ in range(3):
        trainer.submit()
    send(trainer, *[entry()] * 997)
    refused = post(trainer, entry())
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")

    finish(timed())
    assert trainer.get(f"/api/v1/problems/{add_one.SLUG}/leaderboard").json()["boards"] == []
    assert trainer.post("/api/v1/courses", json={"name": "A", "time_zone": "UTC"}).status_code == 403
    send(trainer, entry())


def test_a_service_may_have_only_so_many_waiting_outside_batches(trainer, monkeypatch):
    monkeypatch.setattr("app.web.admission.SINGLES_PER_SERVICE", 1)
    send(trainer, entry(), entry())
    trainer.submit()

    refused = trainer.post("/api/v1/submissions", json=entry())
    assert (refused.status_code, "Send a batch" in refused.text) == (429, True)


def test_the_admins_queue_counts_the_items(trainer, signed_in):
    send(trainer, entry(), entry())

    assert "regrades have 2 more waiting" in signed_in("root", "admin").get("/admin/queue").text


def test_a_group_shares_its_inputs_within_one_batch(trainer, claim):
    send(trainer, entry(group=7), entry(group="7"), entry(group="b"), entry(), entry())
    send(trainer, entry(group=7))

    first, *others = (claim().seed for _ in range(6))
    assert (others[0], len(set(others))) == (first, 5)


def test_learners_go_first_and_services_share_the_rest(web, trainer, new_client, ada, claim, commit):
    send(trainer, entry("first"), entry("second"))
    trainer.submit("alone")
    send(new_client("rival", "service"), entry("rival"))
    commit(usage.charge, web.site.accounts.find("trainer").id, timedelta(seconds=5))
    commit(usage.charge, web.site.accounts.find("ada").id, timedelta(hours=1))

    assert ada.get(ada.submit("learner")).json()["queue_position"] == 1
    assert [claim().source for _ in range(5)] == ["learner", "rival", "first", "second", "alone"]


def test_a_batch_is_only_its_owners(trainer, new_client, stranger, commit):
    batch_id = send(trainer, entry("# private", tag="private"), entry("")).rpartition("/")[2]
    rival = new_client("rival", "service")
    refusals = {stranger: 401, new_client("ada"): 403, new_client("root", "admin"): 403}
    before = commit(all_rows)

    for method, path in map(str.split, BATCH_ROUTES):
        address = path.format(batch_id=batch_id)
        for client, status in (refusals | ({rival: 404} if address != path else {})).items():
            assert client.request(method, address).status_code == status, path

    assert (rival.get(BATCHES).json(), commit(all_rows)) == ([], before)
    assert "# private" in readable(trainer.get("/api/v1/account/export.zip"))


def test_an_old_batch_is_deleted_and_a_suspension_cancels(web, trainer, commit):
    old = send(trainer, entry(), entry(), key="step-1")
    commit(lambda session: session.execute(update(BatchRow).values(expires_at=now() - timedelta(hours=1))))
    assert trainer.get(old).status_code == 404
    assert send(trainer, entry(), key="step-1") != old

    commit(batches.expire)
    assert commit(stored) == 1
    assert web.site.accounts.suspend(web.site.accounts.find("trainer")) == 1


def test_a_batch_is_found_by_its_key_and_only_by_its_owner(new_client):
    own, other = (new_client(name, "service") for name in ("trainer-1", "trainer-2"))
    first, _ = (post(own, entry(), key=key).json()["id"] for key in "ab")

    def found(client, key):
        return [batch["id"] for batch in client.get(BATCHES, params={"key": key}).json()]

    assert (found(own, "a"), found(own, "c"), found(other, "a")) == ([first], [], [])
    assert own.get(BATCHES, params={"key": "\0"}).status_code == 422
