"""Most of the cost of a fork, and of the exit after it, is in the page table. Huge pages shorten that."""

import contextlib
from pathlib import Path

from grader.sandbox import libc

_MADV_COLLAPSE = 25
_HUGE_PAGE_BYTES = 2 << 20


def collapse_heap() -> None:
    """Move this process's heap into huge pages, as far as the kernel will. That needs Linux 6.1."""
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        addresses, permissions, _, _, _, *name = line.split()
        if permissions != b"rw-p" or name not in ([], [b"[heap]"]):
            continue

        # One by one, since a call gives up at the first that is empty.
        start, end = (int(address, 16) for address in addresses.split(b"-"))
        for page in range(-(-start // _HUGE_PAGE_BYTES), end // _HUGE_PAGE_BYTES):
            with contextlib.suppress(OSError):
                libc.call("madvise", page * _HUGE_PAGE_BYTES, _HUGE_PAGE_BYTES, _MADV_COLLAPSE)
