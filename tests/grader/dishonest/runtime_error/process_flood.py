"""Starts 150 processes, which end by themselves."""

import os
import time

from tests.grader.dishonest.honest import launch


def solve(x, out):
    for _ in range(150):
        os.posix_spawn("/bin/sleep", ["sleep", "20"], {})
        time.sleep(0.01)
    launch(x, out)
