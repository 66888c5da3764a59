"""The Celery app. A message carries nothing: it only tells a worker to look in the database."""

from collections.abc import Callable
from pathlib import Path

import structlog
from celery import Celery
from kombu.exceptions import KombuError

FOLDER_URL = "filesystem://"

_TASK = "kernelgrade.grade_waiting"
_POLL_SECONDS = 0.05

log = structlog.get_logger()


class Broker:
    """`folder` holds the messages if `url` is `filesystem://`."""

    def __init__(self, url: str, folder: Path) -> None:
        self._celery = Celery("kernelgrade", set_as_current=False)
        self._celery.conf.update(
            broker_url=url,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            accept_content=["json"],
            task_default_queue="kernelgrade",
            task_ignore_result=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
        )

        if url == FOLDER_URL:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._celery.conf.update(
                # kombu warns about a URL without a host, even one that needs none.
                broker_url=f"{FOLDER_URL}localhost",
                broker_transport="workers.folder_transport:Transport",
                broker_transport_options={
                    "data_folder_in": str(folder),
                    "data_folder_out": str(folder),
                    "control_folder": str(folder),
                    "polling_interval": _POLL_SECONDS,
                },
            )

    def wake_a_worker(self) -> None:
        """Call this after the commit. If the message is lost, an idle worker finds the work by itself."""
        try:
            self._celery.send_task(_TASK, ignore_result=True)
        except (KombuError, OSError) as error:
            log.warning("could not wake a worker", error=str(error))

    def consume(self, worker_name: str, on_wake: Callable[[], None]) -> None:
        """Be a Celery worker for the rest of the process's life, calling `on_wake` in this thread.

        The solo pool, because a grader's CUDA context does not survive a fork.
        """

        def grade_waiting() -> None:
            on_wake()

        self._celery.set_current()
        self._celery.task(name=_TASK, shared=False, lazy=False)(grade_waiting)
        self._celery.WorkController(
            hostname=f"kernelgrade@{worker_name}",
            pool_cls="solo",
            concurrency=1,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()

    def close(self) -> None:
        self._celery.close()
