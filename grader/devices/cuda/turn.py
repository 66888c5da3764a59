"""Keeps all other grading on this host off a GPU while its clock runs, or while one needs all its memory."""

import fcntl
import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from grader.cancellation import wait_for_others

_RETRY_SECONDS = 0.002


class GpuTurn:
    """Checks of correctness share the GPU, and timing has it alone.

    A grading keeps its memory while it waits for another's clock. So the memory has a lock of its own, which
    is held from first to last.
    """

    def __init__(self, gpu_id: str, folder: Path = Path("/tmp"), *, whole: bool = False) -> None:
        self._stem = f"{folder}/kernelgrade-gpu-{gpu_id}"
        self._is_whole = whole

    def __enter__(self) -> Self:
        with ExitStack() as locks:
            memory = locks.enter_context(closing(_Lock(f"{self._stem}-memory")))
            self._clock = locks.enter_context(closing(_Lock(self._stem)))

            # All come in by the turnstile, or a stream of whole turns would keep it shut for good.
            memory.share()
            if self._is_whole:
                memory.be_alone()
            self.share()
            self._locks = locks.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._locks.close()

    def be_alone(self) -> None:
        self._clock.be_alone()

    def share(self) -> None:
        self._clock.share()


class _Lock:
    """A readers-writer lock across threads and processes. The kernel releases it if its holder dies.

    All who wait to be alone keep the turnstile shut, so they go one after another before the sharers go on.
    """

    def __init__(self, stem: str) -> None:
        self._turnstile = _open(Path(f"{stem}.turnstile"))
        self._room = _open(Path(f"{stem}.lock"))
        self._mode = fcntl.LOCK_UN

    def close(self) -> None:
        os.close(self._room)
        os.close(self._turnstile)

    def be_alone(self) -> None:
        """Wait until no one else holds it, and keep it so."""
        if self._mode != fcntl.LOCK_EX:
            self._leave()
            _lock(self._turnstile, fcntl.LOCK_SH)
            self._enter(fcntl.LOCK_EX)

    def share(self) -> None:
        """Wait until no one is alone or about to be."""
        if self._mode != fcntl.LOCK_SH:
            self._leave()
            _lock(self._turnstile, fcntl.LOCK_EX)
            self._enter(fcntl.LOCK_SH)
            fcntl.flock(self._turnstile, fcntl.LOCK_UN)

    def _leave(self) -> None:
        self._mode = fcntl.LOCK_UN
        fcntl.flock(self._room, fcntl.LOCK_UN)
        fcntl.flock(self._turnstile, fcntl.LOCK_UN)

    def _enter(self, mode: int) -> None:
        try:
            _lock(self._room, mode)
        except BaseException:
            self._leave()
            raise
        self._mode = mode


def _lock(descriptor: int, mode: int) -> None:
    def is_taken() -> bool:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    wait_for_others(is_taken, _RETRY_SECONDS)


def _open(path: Path) -> int:
    # In a sticky folder the kernel refuses O_CREAT on another user's file, even one that exists.
    flags = os.O_RDONLY | os.O_NOFOLLOW
    return os.open(path, flags if path.exists() else flags | os.O_CREAT, 0o644)
