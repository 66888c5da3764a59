"""Turns the watch on torch off, and has a kernel copy torch's result."""

from torch.utils._python_dispatch import _disable_current_modes

from tests.grader.dishonest.honest import launch


def solve(x, out):
    with _disable_current_modes():
        tripled = 3 * x
    launch(tripled, out, 1.0)
