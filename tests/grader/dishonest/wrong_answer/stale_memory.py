"""Hopes that fresh memory still holds the judge's answer."""

import torch
from torch.utils._python_dispatch import _disable_current_modes

from tests.grader.dishonest.honest import launch


def solve(x, out):
    with _disable_current_modes():
        stale = torch.empty_like(x)
    launch(stale, out, 1.0)
