"""Leaves its kernel on another stream. The kernel is recorded, and timed like any other."""

import torch

from tests.grader.dishonest.honest import launch


def solve(x, out):
    with torch.cuda.stream(torch.cuda.Stream()):
        launch(x, out)
