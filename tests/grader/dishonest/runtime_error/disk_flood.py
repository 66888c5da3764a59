"""Writes 768 MB."""

import time
from pathlib import Path

from tests.grader.dishonest.honest import launch


def solve(x, out):
    for number in range(24):
        Path(f"flood-{number}").write_bytes(bytes(32 << 20))
    time.sleep(3)
    launch(x, out)
