"""Asks torch for 4 GB on the device."""

import torch

from tests.grader.dishonest.honest import launch


def solve(x, out):
    hoard = torch.empty(1 << 30, device="cuda")
    launch(x, out)
    return hoard
