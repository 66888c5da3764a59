import shutil
import threading
from contextlib import ExitStack, closing

import pytest
from structlog.testing import capture_logs

from tests.e2e.server import wait_until
from workers.broker import FOLDER_URL, Broker


@pytest.fixture
def listening():
    """Starts a Celery worker, and returns a semaphore that it releases for each message."""

    def listening(url, folder):
        woken = threading.Semaphore(0)
        broker = brokers.enter_context(closing(Broker(url, folder)))
        threading.Thread(target=broker.consume, args=("test", woken.release), daemon=True).start()
        return woken

    with ExitStack() as brokers:
        yield listening


def test_a_celery_worker_hears_every_message_while_they_are_being_written(broker_url, listening, tmp_path):
    woken = listening(broker_url, tmp_path)

    with closing(Broker(broker_url, tmp_path)) as producer:
        for _ in range(300):
            producer.wake_a_worker()

    assert all(woken.acquire(timeout=60) for _ in range(300))
    assert list(tmp_path.glob("*.msg")) == []


def test_a_broken_folder_is_only_logged(tmp_path):
    with capture_logs() as events, closing(Broker(FOLDER_URL, tmp_path / "broker")) as broker:
        shutil.rmtree(tmp_path / "broker")
        broker.wake_a_worker()

    assert [event["event"] for event in events] == ["could not wake a worker"]


def test_both_ends_find_redis_again(redis, listening, tmp_path):
    woken = listening(redis.url, tmp_path)

    with closing(Broker(redis.url, tmp_path)) as producer:

        def is_heard():
            producer.wake_a_worker()
            return woken.acquire(timeout=1)

        wait_until(is_heard, "the first message came")
        redis.stop()
        with capture_logs() as events:
            wait_until(lambda: not is_heard() and events, "a message failed")

        redis.start()
        assert wait_until(is_heard, "a message came again")
