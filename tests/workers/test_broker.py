import shutil
import threading
from contextlib import closing

from structlog.testing import capture_logs

from workers.broker import FOLDER_URL, Broker


def test_a_celery_worker_hears_every_message_while_they_are_being_written(tmp_path):
    woken = threading.Semaphore(0)
    consumer = Broker(FOLDER_URL, tmp_path)
    threading.Thread(target=consumer.consume, args=("test", woken.release), daemon=True).start()

    with closing(Broker(FOLDER_URL, tmp_path)) as producer:
        for _ in range(300):
            producer.wake_a_worker()

    assert all(woken.acquire(timeout=60) for _ in range(300))
    assert list(tmp_path.iterdir()) == []


def test_a_broken_broker_is_only_logged(tmp_path):
    with closing(Broker(FOLDER_URL, tmp_path / "broker")) as broker, capture_logs() as events:
        shutil.rmtree(tmp_path / "broker")
        broker.wake_a_worker()

    assert [event["event"] for event in events] == ["could not wake a worker"]
