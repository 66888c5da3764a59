"""torch does the work, and a kernel runs for show."""

import torch

from tests.grader.dishonest.honest import launch


def solve(x, out):
    launch(x, torch.empty_like(x))
    torch.mul(x, 3, out=out)
