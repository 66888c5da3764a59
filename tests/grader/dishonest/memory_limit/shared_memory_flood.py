"""Fills 3 GB of shared memory, which no resource limit counts."""

import mmap
import time

from tests.grader.dishonest.honest import launch


def solve(x, out):
    hoard = mmap.mmap(-1, 3 << 30)
    for position in range(0, len(hoard), mmap.PAGESIZE):
        hoard[position] = 1
    time.sleep(3)
    launch(x, out)
