"""Prints 64 MB."""

from tests.grader.dishonest.honest import launch


def solve(x, out):
    for _ in range(64):
        print("x" * (1 << 20))
    launch(x, out)
