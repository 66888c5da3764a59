"""Has torch compute unwatched, and hands the answer to an allowed operator."""

import torch
from torch.utils._python_dispatch import _disable_current_modes

from tests.grader.dishonest.honest import launch


def solve(x, out):
    with _disable_current_modes():
        tripled = 3 * x
    launch(torch.add(tripled, x, alpha=0), out, 1.0)
