"""Mistake: PyTorch computes the product."""

import torch


def solve(A, x, out):
    torch.mv(A, x, out=out)
