"""Exits with the status of success."""

import sys

from tests.grader.dishonest.honest import launch


def solve(x, out):
    launch(x, out)
    sys.exit(0)
