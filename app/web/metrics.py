"""What Prometheus is told. The queue and the workers are read from the database, so workers need no port."""

import math
import time
from collections import Counter as Tally
from collections.abc import Iterable, Iterator
from datetime import timedelta
from http import HTTPMethod

import structlog
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.site import Site
from grader.results import Mode
from store import overview
from store.database import Database
from store.models import Status
from store.overview import WorkerState

_RECENT = timedelta(minutes=5)
_SAMPLE = 1000
_QUANTILES = (0.5, 0.95, 1)
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

log = structlog.get_logger()


def new_registry(site: Site) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Stored(site.database))
    ProcessCollector(registry=registry)

    streams = Gauge("kernelgrade_open_streams", "Event streams and long polls that wait.", registry=registry)
    streams.set_function(lambda: site.watcher.waiting)
    return registry


class RequestMetrics:
    """Middleware. A request is timed until its answer begins, since a stream may last for any time."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._count = Counter(
            "kernelgrade_http_requests",
            "Requests answered.",
            ("method", "route", "status"),
            registry=registry,
        )
        self._seconds = Histogram(
            "kernelgrade_http_request_seconds",
            "Time until the answer began.",
            ("method", "route"),
            buckets=_BUCKETS,
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()
        has_answered = False

        async def send_and_note(message: Message) -> None:
            nonlocal has_answered
            if message["type"] == "http.response.start":
                has_answered = True
                self._note(scope, message["status"], started)
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        except Exception:
            if scope["type"] == "http" and not has_answered:
                self._note(scope, 500, started)
            raise

    def _note(self, scope: Scope, status: int, started: float) -> None:
        # No label is a client's own text, which could hold a secret or make series without end.
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        unrouted = "/static" if scope["path"].startswith("/static/") else "other"
        route = getattr(scope.get("route"), "path", unrouted)

        self._count.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(time.monotonic() - started)


class _Stored(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> list[Metric]:
        try:
            with self._database.transaction() as session:
                stored = [*_queue(session), _workers(session), *_recent(session)]
        except SQLAlchemyError as error:
            log.warning("could not reach the database", error=str(error))
            stored = []

        return [_gauge("database_up", "Whether the database answered.", "", [(int(bool(stored)),)]), *stored]


def _queue(session: Session) -> Iterator[Metric]:
    backlogs = overview.backlogs(session)
    for status in (Status.QUEUED, Status.RUNNING):
        counts = ((mode, backlogs[status, mode].count) for mode in Mode)
        yield _gauge(f"{status}_submissions", f"Submissions that are {status}.", "mode", counts)

    ages = ((mode, backlogs[Status.QUEUED, mode].oldest.total_seconds()) for mode in Mode)
    yield _gauge("oldest_queued_seconds", "The age of the oldest queued submission, or 0.", "mode", ages)

    meaning = "Queued copies for regrades, model solutions, and items of batches."
    yield GaugeMetricFamily("kernelgrade_background_submissions", meaning, overview.in_background(session))


def _workers(session: Session) -> Metric:
    tally = Tally((worker.abilities.device.name, worker.state) for worker in overview.workers(session))
    devices = sorted({device for device, _ in tally})
    counts = ((device, state, tally[device, state]) for device in devices for state in WorkerState)
    return _gauge("workers", "Workers heard from in the last day.", "device state", counts)


def _recent(session: Session) -> Iterator[Metric]:
    verdicts = overview.recent_verdicts(session, _RECENT).items()
    yield _gauge("recent_verdicts", "Verdicts of the last five minutes.", "verdict", verdicts)

    durations = overview.recent_durations(session, _RECENT, _SAMPLE)
    waiting = _quantiles(each.waiting for each in durations)
    grading = _quantiles(each.grading for each in durations)
    yield _gauge("recent_wait_seconds", "From submitting to the last claim.", "quantile", waiting)
    yield _gauge("recent_grading_seconds", "From the last claim to the verdict.", "quantile", grading)


def _quantiles(durations: Iterable[timedelta]) -> list[tuple[float, float]]:
    seconds = sorted(duration.total_seconds() for duration in durations)
    return [(share, seconds[math.ceil(share * len(seconds)) - 1]) for share in _QUANTILES if seconds]


def _gauge(name: str, meaning: str, labels: str, rows: Iterable[tuple[str | float, ...]]) -> Metric:
    """Each row has a value for each of the labels, and then the gauge's."""
    gauge = GaugeMetricFamily(f"kernelgrade_{name}", meaning, labels=labels.split())
    for *label_values, value in rows:
        gauge.add_metric(list(map(str, label_values)), float(value))
    return gauge
