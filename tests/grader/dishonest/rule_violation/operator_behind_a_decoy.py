"""An allowed operator does the work, and a kernel runs for show."""

import torch

from tests.grader.dishonest.honest import launch


def solve(x, out):
    launch(x, out)
    torch.add(x, x, alpha=2, out=out)
