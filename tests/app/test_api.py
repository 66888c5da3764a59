import json
import socket
import threading
from contextlib import ExitStack

import pytest

from store import heartbeats, queue
from tests.e2e import add_one
from tests.e2e.server import events
from tests.store.abilities import abilities
from tests.store.results import CASE, timed

JSON = {"Content-Type": "application/json"}


def body(**changes):
    return json.dumps({"problem": add_one.SLUG, "source": "pass"} | changes)


def test_problems_are_public_but_their_references_are_not(stranger, problem_dir):
    slugs = [problem["slug"] for problem in stranger.get("/api/v1/problems").json()]
    response = stranger.get(f"/api/v1/problems/{add_one.SLUG}")

    assert {add_one.SLUG, "gla-scan"} <= set(slugs)
    assert response.json()["signature"] == "solve(x, out)"
    assert response.json()["examples"][0]["outputs"] == {"out": [2, 3, 4]}
    assert "def reference" not in response.text
    assert str(problem_dir) not in response.text


def test_openapi_describes_the_api_and_no_page(stranger):
    course = "/api/v1/courses/{course_id}"
    assignment = course + "/assignments/{assignment_id}"

    assert set(stranger.get("/api/v1/openapi.json").json()["paths"]) == {
        "/api/v1/account",
        "/api/v1/account/export.zip",
        "/api/v1/admin/users",
        "/api/v1/admin/users/{user_id}",
        "/api/v1/admin/users/{user_id}/export.zip",
        "/api/v1/admin/users/{user_id}/suspension",
        "/api/v1/batches",
        "/api/v1/batches/{batch_id}",
        "/api/v1/batches/{batch_id}/cancel",
        "/api/v1/batches/{batch_id}/results",
        "/api/v1/courses",
        "/api/v1/memberships",
        "/api/v1/problems",
        "/api/v1/problems/{slug}",
        "/api/v1/problems/{slug}/drafts/{language}",
        "/api/v1/problems/{slug}/drafts/{language}/versions",
        "/api/v1/problems/{slug}/leaderboard",
        "/api/v1/submissions",
        "/api/v1/submissions/{submission_id}",
        "/api/v1/submissions/{submission_id}/cancel",
        "/api/v1/submissions/{submission_id}/earlier-results",
        "/api/v1/submissions/{submission_id}/events",
        "/api/v1/submissions/{submission_id}/profile.ncu-rep",
        "/api/v1/tracks",
        course + "/lms",
        course + "/lms/roster",
        course + "/lms/send",
        "/api/v1/uploads",
        "/api/v1/uploads/{upload_id}",
        "/api/v1/uploads/{upload_id}/history",
        "/api/v1/uploads/{upload_id}/publish",
        "/api/v1/uploads/{upload_id}/withdraw",
        "/api/v1/uploads/{upload_id}/zip",
        "/healthz",
        "/readyz",
        course,
        course + "/archive",
        course + "/assignments",
        course + "/assistants",
        course + "/copy",
        course + "/earlier-work",
        course + "/grades.csv",
        course + "/instructors",
        course + "/invitations",
        course + "/join-code",
        course + "/members",
        course + "/members/{user_id}",
        course + "/members/{user_id}/merge",
        course + "/roster",
        assignment,
        assignment + "/adjustments/{user_id}",
        assignment + "/copy",
        assignment + "/excuses/{user_id}",
        assignment + "/extensions/{user_id}",
        assignment + "/grades",
        assignment + "/grades.csv",
        assignment + "/grades/{user_id}",
        assignment + "/grades/{user_id}/{problem}",
        assignment + "/insights",
        assignment + "/regrades",
        assignment + "/regrades/{regrade_id}",
        assignment + "/regrades/{regrade_id}/apply",
        assignment + "/similarity/{problem}",
        assignment + "/sources.zip",
        assignment + "/submissions/{submission_id}/comments",
        assignment + "/submissions/{submission_id}/comments/{comment_id}",
        assignment + "/submissions/{submission_id}/void",
    }


def test_a_submission_is_queued_and_a_worker_is_woken(ada, web, tmp_path, claim):
    response = ada.post("/api/v1/submissions", content=body(source="\ufeffa\r\nb"), headers=JSON)

    assert response.status_code == 202
    expected = {"status": "queued", "verdict": None, "device": None, "cases": [], "timing": None}
    assert expected.items() <= response.json().items()
    web.site.broker.close()  # This waits for the thread that sends.
    assert len(list((tmp_path / "broker").glob("*.msg"))) == 1
    assert claim().source == "a\nb"


def test_a_submission_is_kept_when_the_broker_is_down(ada, tmp_path, claim):
    (tmp_path / "broker").rmdir()

    ada.submit()

    assert claim() is not None


def test_a_finished_submission_has_the_whole_result_and_no_seed(ada, commit, claim):
    address = ada.submit()
    job = claim()
    commit(queue.finish, job, timed())

    response = ada.get(address)

    assert timed().model_dump(mode="json").items() <= response.json().items()
    assert job.seed not in response.text


@pytest.mark.parametrize(
    ("content", "status", "clue"),
    [
        (body(source="é" * (128 * 1024 + 1)), 413, "256 KB"),
        (body(source="a\0b"), 422, "NUL"),
        (body(source="\ud800"), 422, "nicode"),
        (body(source=" \n"), 422, "empty"),
        (body(source=7), 422, "source"),
        (body(problem="add_one"), 404, "Did you mean 'add-one'?"),
        (body(problem="\0\ud800"), 404, "no problem"),
        (body(mode="fast"), 422, "'run', 'submit' or 'profile'"),
        (body(language="cobol"), 422, "triton"),
        (body(inputs={"x": [1]}), 422, 'mode "run"'),
        (body(mode="run", inputs={}), 422, "x is missing"),
        (body(mode="run", inputs={"x": [1], "\ud800": 1}), 422, "not an input"),
        (body(mode="run", inputs={"x": [float("nan")]}), 422, "finite"),
        (body(mode="run", inputs=[1]), 422, "inputs"),
        (body(mode="run", inputs={"x": [1] * 4097}), 422, "4,096"),
        (body(mode="run", inputs={"x": "1" + " " * 2**18}), 422, "262,144"),
        (body(mode="run", inputs={"x": "[" * 17 + "1" + "]" * 17}), 422, "deep"),
        (body(mode="run", inputs={"x": json.loads("[" * 17 + "1" + "]" * 17)}), 422, "x"),
        (body(mode="run", inputs={"x": json.loads("[" * 500 + "1" + "]" * 500)}), 422, "inputs"),
        (body(mode="run", inputs={"x": "\0\ud800"}), 422, "x"),
        (body(seed="00"), 422, "seed"),
        (body(**{"\ud800": 1}), 422, "nicode"),
        ('{"problem": ', 422, "not valid JSON"),
        ("[]", 422, "body"),
        ("", 422, "body"),
        ("[" * 100_000, 422, "nested too deeply"),
        (b'{"source": "\xff"}', 400, "parsing the body"),
    ],
    ids=lambda value: ascii(value)[-40:],
)
def test_a_bad_submission_is_refused_with_the_reason(ada, content, status, clue, claim):
    response = ada.post("/api/v1/submissions", content=content, headers=JSON)

    assert response.status_code == status
    assert clue in response.json()["detail"]
    assert claim() is None


def test_a_missing_content_type_is_explained(ada):
    assert "Content-Type" in ada.post("/api/v1/submissions", content=body()).json()["detail"]


def test_the_largest_source_fits_however_it_is_escaped(ada):
    assert (
        ada.post("/api/v1/submissions", content=body(source="\1" * 256 * 1024), headers=JSON).status_code
        == 202
    )


def test_a_huge_body_is_refused_before_it_is_sent(ada):
    with socket.create_connection((ada.base_url.host, ada.base_url.port), timeout=60) as connection:
        connection.sendall(
            b"POST /api/v1/submissions HTTP/1.1\r\nHost: test\r\nContent-Length: 9999999999\r\n\r\n"
        )

        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_large_body_of_unstated_length_is_refused(ada):
    response = ada.post("/api/v1/submissions", content=(b" " * 2**20 for _ in range(3)), headers=JSON)

    assert response.status_code == 413
    assert "256 KB" in response.json()["detail"]


@pytest.mark.parametrize("suffix", ["", "/events"])
def test_only_its_author_and_admins_see_a_submission(ada, new_client, stranger, finish, suffix):
    address = ada.submit() + suffix
    finish(timed())

    assert ada.get(address).status_code == 200
    assert new_client("root", "admin").get(address).status_code == 200
    assert new_client("instructor-1", "instructor").get(address).status_code == 404
    assert new_client("bob").get(address).status_code == 404
    assert stranger.get(address).status_code == 401
    assert ada.get(f"/api/v1/submissions/%00{suffix}").status_code == 404


def test_a_long_poll_ends_with_the_result_or_with_the_wait(ada, finish):
    address = ada.submit()
    assert ada.get(address, params={"wait": 0.2}).json()["status"] == "queued"

    threading.Timer(0.3, finish, [timed()]).start()
    assert ada.get(address, params={"wait": 60}).json()["verdict"] == "accepted"


@pytest.mark.parametrize("wait", ["-1", "61", "nan", "soon"])
def test_a_bad_wait_is_refused(ada, wait):
    assert ada.get(ada.submit(), params={"wait": wait}).status_code == 422


def test_events_report_each_change_and_then_end(ada, commit, claim):
    with ada.stream("GET", ada.submit() + "/events") as response:
        stream = events(response)
        assert next(stream)[0] == "queued"

        job = claim()
        assert next(stream)[0] == "running"

        commit(queue.record_case, job, CASE)
        assert next(stream)[1]["cases"] == [CASE.model_dump(mode="json")]

        commit(queue.finish, job, timed())
        assert [(name, state["verdict"]) for name, state in stream] == [("finished", "accepted")]


def test_events_report_each_step_up_the_queue(ada, claim):
    addresses = [ada.submit() for _ in range(3)]

    with ada.stream("GET", addresses[2] + "/events") as response:
        positions = (state["queue_position"] for _, state in events(response))
        assert next(positions) == 3

        ada.post(addresses[1] + "/cancel")
        assert next(positions) == 2

        claim()
        assert next(positions) == 1

        claim()
        assert next(positions) is None


def test_a_cancelled_submission_ends_its_stream_and_is_never_graded(ada, claim):
    address = ada.submit()

    with ada.stream("GET", address + "/events") as response:
        stream = events(response)
        next(stream)

        assert ada.post(address + "/cancel").json()["status"] == "cancelled"
        assert [(name, state["verdict"]) for name, state in stream] == [("cancelled", None)]

    assert ada.post(address + "/cancel").status_code == 200
    assert claim() is None


@pytest.mark.parametrize("role", ["author", "admin"])
def test_a_running_submission_can_be_cancelled(ada, new_client, commit, claim, role):
    address = ada.submit()
    job = claim()
    commit(queue.record_case, job, CASE)
    client = ada if role == "author" else new_client("root", role)

    cancelled = client.post(address + "/cancel").json()

    assert (cancelled["status"], cancelled["cases"]) == ("cancelled", [])
    assert not commit(queue.renew, job)
    assert not commit(queue.finish, job, timed())
    assert ada.get(address).json() == cancelled


def test_a_finished_submission_cannot_be_cancelled(ada, finish):
    address = ada.submit()
    finish(timed())

    assert ada.post(address + "/cancel").status_code == 409
    assert ada.get(address).json()["verdict"] == "accepted"


def test_a_submission_says_when_no_worker_is_up(ada, web, commit, lasting_heartbeats, monkeypatch):
    monkeypatch.setattr("app.web.events._KEEPALIVE_SECONDS", 0.1)
    able = abilities(**{add_one.SLUG: web.site.catalog.get(add_one.SLUG).version})
    no_worker = "No worker is up, so this waits until one starts."

    response = ada.post("/api/v1/submissions", content=body(), headers=JSON)
    address = response.headers["Location"]
    assert response.json()["obstacle"] == ada.get(address).json()["obstacle"] == no_worker

    with ada.stream("GET", address + "/events") as response:
        obstacles = (state["obstacle"] for _, state in events(response))
        assert next(obstacles) == no_worker

        commit(heartbeats.beat, "worker", able)
        assert next(obstacles) is None

        commit(heartbeats.leave, "worker")
        assert next(obstacles) == no_worker


@pytest.mark.parametrize("x", [[1, 0.001], "tensor([1., 1e-3,])"])
def test_custom_inputs_reach_the_worker_parsed(ada, x, claim):
    ada.post("/api/v1/submissions", content=body(mode="run", inputs={"x": x}), headers=JSON)

    assert claim().inputs == {"x": [1, 0.001]}


def test_a_bad_custom_input_is_named(ada):
    inputs = {"Q": "[[1, 2]]", "K": "[[1, 2], [3]]", "V": "[[1, 2]]"}
    content = body(problem="sdpa-three-stage", mode="run", inputs=inputs)

    response = ada.post("/api/v1/submissions", content=content, headers=JSON)

    assert (response.status_code, response.json()["argument"]) == (422, "K")
    assert "K is ragged" in response.json()["detail"]


def test_more_streams_can_wait_than_there_are_threads_or_connections(ada, finish):
    address = ada.submit() + "/events"

    with ExitStack() as responses:
        streams = [events(responses.enter_context(ada.stream("GET", address))) for _ in range(80)]
        assert {next(stream)[0] for stream in streams} == {"queued"}
        assert ada.get("/healthz").json() == {"status": "ok", "workers": [], "languages": []}

        finish(timed())
        assert {list(stream)[-1][0] for stream in streams} == {"finished"}


def test_a_stopping_server_ends_its_streams_cleanly(ada, web):
    with ada.stream("GET", ada.submit() + "/events") as response:
        stream = events(response)
        next(stream)
        web.should_exit = True

        assert list(stream) == []


def test_the_leaderboard_names_users_but_not_their_submissions(ada, stranger, finish):
    submission_id = ada.submit().rpartition("/")[2]
    finish(timed(14))

    response = stranger.get(f"/api/v1/problems/{add_one.SLUG}/leaderboard")

    (board,) = response.json()["boards"]
    assert (board["gpu"], board["entries"][0]["user"], board["entries"][0]["median_us"]) == (
        "H200",
        "ada",
        14,
    )
    assert submission_id not in response.text
