"""The Celery app. A message carries nothing: it only tells a worker to look in the database."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import structlog

FOLDER_URL = "filesystem://"

_TASK = "kernelgrade.grade_waiting"
_POLL_SECONDS = 0.02
_QUIET_SECONDS = 1
"""After a failure, messages are dropped for this long, so that they do not pile up."""

_NETWORK_OPTIONS = {
    "max_retries": 0,
    "socket_connect_timeout": 2,
    "socket_timeout": 5,
    "socket_keepalive": True,
}

log = structlog.get_logger()


class Broker:
    """`folder` holds the messages if `url` is `filesystem://`."""

    def __init__(self, url: str, folder: Path) -> None:
        # Every command imports this module, and few need Celery.
        from celery import Celery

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
            worker_cancel_long_running_tasks_on_connection_loss=True,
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
        else:
            self._celery.conf.broker_transport_options = _NETWORK_OPTIONS

        self._sender = ThreadPoolExecutor(1, "broker")
        self._quiet_until = 0.0
        self._controller: Any = None

    def wake_a_worker(self) -> None:
        """Call this after the commit. It never waits: without a message, workers find the job later."""
        self._sender.submit(self._send)

    def _send(self) -> None:
        if time.monotonic() < self._quiet_until:
            return

        try:
            self._celery.send_task(_TASK, ignore_result=True)
        except Exception as error:
            log.warning("could not wake a worker", error=str(error))
            self._quiet_until = time.monotonic() + _QUIET_SECONDS

    def consume(self, worker_name: str, on_wake: Callable[[], None]) -> None:
        """Be a Celery worker until `close`, calling `on_wake` in this thread.

        The solo pool, because a grader's CUDA context does not survive a fork.
        """

        def grade_waiting() -> None:
            on_wake()

        self._celery.set_current()
        self._celery.task(name=_TASK, shared=False, lazy=False)(grade_waiting)
        self._controller = self._celery.WorkController(
            hostname=f"kernelgrade@{worker_name}",
            pool_cls="solo",
            concurrency=1,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
            # Celery's event loop is one for the whole process, and meant for its main thread.
            use_eventloop=False,
        )
        self._controller.start()

    def close(self) -> None:
        if self._controller is not None:
            from celery import bootsteps

            self._controller.consumer.blueprint.state = bootsteps.CLOSE
        self._sender.shutdown()
        self._celery.close()
