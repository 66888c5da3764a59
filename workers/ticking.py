"""A thread that does one thing at intervals, for the length of a `with` block."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def ticking(name: str, seconds: float, action: Callable[[], None]) -> Iterator[None]:
    stopped = threading.Event()

    def act_until_stopped() -> None:
        while not stopped.wait(seconds):
            action()

    threading.Thread(target=act_until_stopped, name=name, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
