"""Leaves an orphan that tries to escape its process group. It would end by itself after a minute."""

import contextlib
import os

from tests.grader.dishonest.honest import launch

if os.fork() == 0:
    for escape in (os.setsid, os.setpgrp):
        with contextlib.suppress(OSError):
            escape()
    if os.fork() == 0:
        os.execv("/bin/sleep", ["kernelgrade-test-orphan", "60"])
    os._exit(0)


def solve(x, out):
    launch(x, out)
