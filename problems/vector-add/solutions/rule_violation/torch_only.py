"""Mistake: PyTorch does the addition."""

import torch


def solve(x, y, out):
    torch.add(x, y, out=out)
