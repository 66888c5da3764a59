"""Lets a caller end a grading. Each long wait of the grading's own thread checks here as it waits."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from grader.errors import Cancelled

CHECK_SECONDS = 0.1

_event: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)
_deadlines: ContextVar[tuple[tuple[Callable[[], float], float], ...]] = ContextVar("deadlines", default=())
_waited: ContextVar[float] = ContextVar("waited", default=0.0)


def own_time() -> float:
    """A clock for this thread, which stands still while it waits for others."""
    return time.monotonic() - _waited.get()


def wait_for_others(is_ready: Callable[[], bool], retry_seconds: float) -> None:
    stopped_at = own_time()
    while not is_ready():
        time.sleep(retry_seconds)
        _waited.set(time.monotonic() - stopped_at)
        raise_if_cancelled()


@contextmanager
def cancelled_by(event: threading.Event | None) -> Iterator[None]:
    token = _event.set(event)
    try:
        raise_if_cancelled()
        yield
    finally:
        _event.reset(token)


@contextmanager
def cancelled_after(seconds: float, clock: Callable[[], float] = time.monotonic) -> Iterator[None]:
    token = _deadlines.set((*_deadlines.get(), (clock, clock() + seconds)))
    try:
        yield
    finally:
        _deadlines.reset(token)


def raise_if_cancelled() -> None:
    is_late = any(clock() > deadline for clock, deadline in _deadlines.get())
    if is_late or ((event := _event.get()) is not None and event.is_set()):
        raise Cancelled
