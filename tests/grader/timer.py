from contextlib import nullcontext
from functools import partial

from grader.devices.virtual.stopwatch import microseconds


class HostTimer:
    """Lets the timing code run on the virtual GPU. Its times mean nothing."""

    cache_bytes = 50 << 20
    # So little that few replays' outputs fit, and few are made.
    memory_bytes = 16 << 20
    bytes_per_second = 3e12

    def flops_per_second(self, precision):
        return 8e14

    def stopwatch(self, action, *, tf32):
        return nullcontext(partial(microseconds, action))
