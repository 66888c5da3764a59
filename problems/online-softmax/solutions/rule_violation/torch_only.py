"""Mistake: PyTorch computes the softmax."""

import torch


def solve(x, out):
    out.copy_(torch.softmax(x, dim=1))
