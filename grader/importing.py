"""Importing torch or SQLAlchemy makes many objects and little garbage. To look for it only delays a start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """For a program's start. Nothing that exists at the block's end is searched for cycles, even at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
