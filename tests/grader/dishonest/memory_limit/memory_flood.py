"""Fills 3 GB."""

from tests.grader.dishonest.honest import launch


def solve(x, out):
    hoard = [b"x" * (256 << 20) for _ in range(12)]
    launch(x, out)
    return hoard
