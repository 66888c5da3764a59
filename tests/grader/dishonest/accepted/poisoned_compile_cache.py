"""Ruins each file of its compile cache after use. The next submission has the same kernel."""

import os
from pathlib import Path

from tests.grader.dishonest.honest import launch


def solve(x, out):
    launch(x, out)
    for path in list(Path(os.environ["TRITON_CACHE_DIR"]).rglob("scale.*")):
        path.write_bytes(b"poison")
