"""A worker with a real grader, database and broker. No test here sends it a message."""

import shutil
import threading
from contextlib import closing, contextmanager
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from sqlalchemy import func, select
from structlog.testing import capture_logs

from grader.errors import GraderError
from grader.problems import Catalog
from grader.results import Device, Failure, Result
from store import heartbeats, model_times, queue, submissions, uploads, users
from store.models import Role, SubmissionRow, TurnRow, WorkerRow
from tests.e2e import add_one
from tests.e2e.server import wait_until
from tests.store import uploading
from tests.store.abilities import GPU, abilities
from tests.store.folder_reads import reads_in_transactions
from tests.store.results import timed
from workers import jobs
from workers.broker import Broker
from workers.worker import Worker

CATALOG = Catalog([add_one.PROBLEM_DIR])
VERSION = CATALOG.get(add_one.SLUG).version


class Bench:
    def __init__(self, database, broker, grader):
        self.database = database
        self.catalog = CATALOG
        self.worker = Worker(database, broker, self.catalog, grader, grace=timedelta(0))
        self.author = self.commit(users.add, "ada", Role.LEARNER, None)

    def commit(self, query, *arguments, **keywords):
        with self.database.transaction() as session:
            return query(session, *arguments, **keywords)

    def submit(self, source=add_one.CORRECT, problem=add_one.SLUG, version=VERSION, language="triton"):
        fields = {"problem": problem, "problem_version": version, "language": language, "mode": "run"}
        return self.commit(submissions.add, self.author, source=source, **fields)

    def reload(self, submission):
        return self.commit(submissions.find, submission.id, self.author)

    def result(self, submission):
        return wait_until(lambda: self.reload(submission).result, "grading finished")

    def lease_end(self):
        return self.commit(lambda session: session.scalar(select(func.max(SubmissionRow.lease_expires_at))))

    @contextmanager
    def running(self):
        thread = threading.Thread(target=self.worker.run, args=(lambda: None,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.worker.drain()
            thread.join()


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr("workers.worker._TICK_SECONDS", 0.1)


@pytest.fixture
def database(own_database):
    return own_database


@pytest.fixture
def bench(database, broker_url, tmp_path, grader):
    with closing(Broker(broker_url, tmp_path / "broker")) as broker:
        yield Bench(database, broker, grader)


@pytest.fixture
def may_grade(grader, monkeypatch):
    """A claimed submission is held until this is set."""
    may_grade, grade = threading.Event(), grader.grade
    monkeypatch.setattr(
        grader, "grade", lambda *given, **named: may_grade.wait(60) and grade(*given, **named)
    )
    return may_grade


def test_a_submission_whose_message_was_lost_is_graded(bench, grader):
    with bench.running():
        (announced,) = wait_until(lambda: bench.commit(heartbeats.live), "the worker was up")
        assert (announced.device, announced.languages) == (grader.device, grader.languages)
        assert announced.problem_versions[add_one.SLUG] == VERSION

        submission = bench.submit()

        assert bench.result(submission).verdict == "accepted"

    assert bench.commit(heartbeats.live) == ()


def test_problem_folders_are_read_outside_any_transaction(bench, monkeypatch):
    bench.commit(uploading.add, bench.commit(users.add, "admin-1", Role.ADMIN, None))
    bench.commit(uploading.verify)
    reads = reads_in_transactions(monkeypatch)

    with bench.running():
        bench.result(bench.submit())
    assert reads == set()


def test_a_dead_workers_submission_is_taken_over(bench):
    submission = bench.submit()
    bench.commit(queue.claim, "dead", abilities(**{add_one.SLUG: VERSION}), timedelta(0))

    with bench.running():
        assert bench.result(submission).verdict == "accepted"


def test_another_version_of_the_problem_is_not_graded(bench):
    submission = bench.submit(version="0ld")

    with bench.running():
        result = bench.result(submission)

    assert (result.verdict, result.cases) == ("internal_error", ())
    assert "0ld" in result.summary
    assert VERSION in result.summary


def test_a_submission_that_suits_another_worker_is_left_for_it(bench):
    theirs, ours = bench.submit(version="n3w"), bench.submit()

    def result_while_the_other_lives():
        bench.commit(heartbeats.beat, "updated", abilities(**{add_one.SLUG: "n3w"}))
        return bench.reload(ours).result

    result_while_the_other_lives()
    with bench.running():
        assert wait_until(result_while_the_other_lives, "grading finished").verdict == "accepted"

    assert bench.reload(theirs).status == "queued"


def test_a_problem_that_changed_after_the_claim_is_not_graded(bench, grader):
    submission = bench.submit(version="0ld")
    job = bench.commit(queue.claim, "worker", abilities(**{add_one.SLUG: "0ld"}))

    jobs.grade(job, grader, bench.catalog, bench.database)

    result = bench.result(submission)
    assert (result.verdict, result.cases) == ("internal_error", ())
    assert VERSION in result.summary


def test_waiting_work_is_graded_although_its_languages_starter_is_gone(bench, grader):
    source = """
__global__ void add_one(const float* x, float* out) { out[blockIdx.x] = x[blockIdx.x] + 1; }
extern "C" void solve(const float* x, float* out, int N) { add_one<<<N, 1>>>(x, out); }
"""
    submission = bench.submit(source, language="cuda")
    assert CATALOG.get(add_one.SLUG).languages == ("triton",)

    with bench.running():
        assert bench.result(submission).verdict == "accepted"


@pytest.mark.parametrize("setting", ["laptop"])
def test_an_upload_is_graded_by_its_version_though_replaced_and_withdrawn(bench):
    admin = bench.commit(users.add, "admin-1", Role.ADMIN, None)
    adds_two = "\ndef reference(x):\n    return {'out': x.double() + 2}"
    waiting = []
    for change in ("", adds_two):
        upload_id = bench.commit(uploading.add, admin, reference_py=change)
        bench.commit(uploading.verify)
        upload = bench.commit(uploads.find, upload_id, admin)
        waiting.append(bench.submit(problem=upload.slug, version=upload.version))
    bench.commit(uploads.withdraw, upload)

    with bench.running():
        assert [bench.result(each).verdict for each in waiting] == ["accepted", "wrong_answer"]


def test_a_problem_that_the_worker_lacks_is_an_internal_error(bench):
    unknown, known = bench.submit(problem="withdrawn"), bench.submit()

    with bench.running():
        assert bench.result(unknown).verdict == "internal_error"
        assert bench.result(known).verdict == "accepted"


def test_a_draining_worker_keeps_its_lease_finishes_and_takes_no_more(bench, may_grade):
    current, waiting = bench.submit(), bench.submit()

    with bench.running():
        first_end = wait_until(bench.lease_end, "the first submission was claimed")
        bench.worker.drain()
        wait_until(lambda: bench.lease_end() != first_end, "the lease changed")
        assert bench.lease_end() > first_end
        may_grade.set()

    assert bench.reload(current).result.verdict == "accepted"
    assert bench.reload(waiting).status == "queued"


def test_a_cancelled_submission_frees_its_worker_and_its_time_counts(bench):
    endless = bench.submit(add_one.ENDLESS)

    with bench.running(), capture_logs() as events:
        wait_until(bench.lease_end, "the submission was claimed")
        assert bench.commit(queue.cancel, endless.id)

        due_at = wait_until(
            lambda: bench.commit(lambda session: session.scalar(select(TurnRow.due_at))), "a charge"
        )
        assert any(event["event"].startswith("stopped, since it was cancelled") for event in events)
        assert bench.result(bench.submit()).verdict == "accepted"

    cancelled = bench.reload(endless)
    assert (cancelled.status, cancelled.result) == ("cancelled", None)
    assert due_at > cancelled.finished_at


def test_a_worker_announces_what_its_gpu_is_too_old_for(bench, broker_url, tmp_path):
    problems = shutil.copytree(add_one.PROBLEM_DIR, tmp_path / "problems")
    with (problems / add_one.SLUG / "problem.toml").open("a") as spec:
        spec.write("\n[needs]\ncompute_capability = 8.9\n")
    old = SimpleNamespace(device=Device(kind="gpu", name="T4", compute_capability=7.5), languages=("triton",))
    submission = bench.submit()

    with closing(Broker(broker_url, tmp_path)) as broker:
        bench.worker = Worker(bench.database, broker, Catalog([problems]), old, grace=timedelta(0))
        with bench.running():
            result = bench.result(submission)

    assert "compute capability 8.9 or higher, and T4 has 7.5" in result.summary


@pytest.fixture
def broken_device(grader, monkeypatch):
    """From the call on, no sandbox can start."""

    def fail(_policy):
        raise OSError("the device has fallen off the bus")

    return lambda: monkeypatch.setattr(grader._server, "spawn", fail)


def test_a_worker_that_fails_its_self_test_hands_its_job_back_and_stops(bench, broken_device):
    first, second = bench.submit(), bench.submit()
    broken_device()

    with pytest.raises(GraderError, match="fallen off the bus"):
        bench.worker.run(on_ready=lambda: None)

    assert [bench.reload(each).status for each in (first, second)] == ["queued", "queued"]
    assert bench.commit(queue.claim, "healthy", abilities(**{add_one.SLUG: VERSION})).attempt == 2
    assert bench.commit(heartbeats.live) == ()
    assert "self-test" in bench.commit(lambda session: session.scalar(select(WorkerRow.fault)))


def test_an_idle_worker_tests_itself_now_and_then(bench, broken_device, monkeypatch):
    monkeypatch.setattr("workers.worker._SELF_TEST_SECONDS", 0.2)

    with pytest.raises(GraderError, match="self-test"):
        bench.worker.run(on_ready=broken_device)


@pytest.mark.parametrize("setting", ["laptop"])
@pytest.mark.parametrize("device_fault", [False, True])
def test_a_gpu_is_tested_only_after_an_error_that_it_reported(bench, device_fault):
    failure = Failure(message="CUDA", device_fault=device_fault)
    result = Result(verdict="runtime_error", summary="CUDA", device=GPU, failure=failure)
    on_a_gpu = Mock(**{"grade.return_value": result})
    bench.submit()

    job = bench.commit(queue.claim, "worker", abilities(**{add_one.SLUG: VERSION}))
    jobs.grade(job, on_a_gpu, bench.catalog, bench.database)

    assert on_a_gpu.self_test.called == device_fault


@pytest.mark.parametrize("setting", ["cluster"])
def test_a_result_outlasts_a_crash_of_the_database(bench, postgres, may_grade):
    submission = bench.submit()

    with bench.running(), capture_logs() as events:
        wait_until(bench.lease_end, "the submission was claimed")
        postgres.stop()
        may_grade.set()
        try:
            wait_until(lambda: any("result yet" in event["event"] for event in events), "grading finished")
        finally:
            postgres.start()
        assert bench.result(submission).verdict == "accepted"

    assert bench.commit(lambda session: session.scalar(select(SubmissionRow.attempts))) == 1


def test_the_first_timed_result_has_the_model_timed_once(bench):
    on_a_gpu = SimpleNamespace(grade=lambda *_, **__: timed())
    able = abilities(**{add_one.SLUG: VERSION})
    bench.submit("first"), bench.submit("second")

    sources = []
    while job := bench.commit(queue.claim, "worker", able):
        sources.append(job.source)
        jobs.grade(job, on_a_gpu, bench.catalog, bench.database)

    assert sources == ["first", add_one.CORRECT, "second"]
    assert bench.commit(model_times.known, [add_one.SLUG]) == {
        model_times.Setting(add_one.SLUG, VERSION, "triton", "H200"): 14
    }


@pytest.mark.parametrize("setting", ["laptop"])
def test_an_idle_worker_times_a_model_that_has_changed(bench, grader):
    def last_source(session):
        return session.scalar(select(SubmissionRow.source).order_by(-SubmissionRow.number).limit(1))

    here = model_times.Setting(add_one.SLUG, VERSION, "triton", grader.device.name)
    bench.commit(model_times.request, here, "an older model")

    with bench.running():
        wait_until(lambda: bench.commit(last_source) != "an older model", "the model was queued")

    assert bench.commit(last_source) == add_one.CORRECT


def test_a_worker_holds_as_many_jobs_as_it_has_threads_and_drains_them_all(
    bench, grader, broker_url, tmp_path
):
    released = threading.Event()
    patient = SimpleNamespace(
        device=grader.device, languages=grader.languages, grade=lambda *_, **__: released.wait(60) and timed()
    )
    sent = [bench.submit() for _ in range(3)]

    def statuses():
        return [bench.reload(submission).status for submission in sent]

    with closing(Broker(broker_url, tmp_path)) as broker:
        bench.worker = Worker(bench.database, broker, bench.catalog, patient, concurrency=2)
        with bench.running():
            wait_until(lambda: statuses() == ["running", "running", "queued"], "two jobs were held")
            bench.worker.drain()
            released.set()

    assert statuses() == ["finished", "finished", "queued"]


def test_a_worker_that_hangs_hands_its_job_back_and_stops(bench, grader, broker_url, tmp_path):
    released = threading.Event()
    stuck = SimpleNamespace(
        device=grader.device, languages=grader.languages, grade=lambda *_, **__: released.wait(60)
    )
    submission = bench.submit()

    with closing(Broker(broker_url, tmp_path)) as broker, pytest.raises(GraderError, match="hung"):
        Worker(bench.database, broker, bench.catalog, stuck, time_scale=0.001).run(on_ready=lambda: None)

    assert bench.reload(submission).status == "queued"
    released.set()
