"""Mistake: PyTorch computes the product."""

import torch


def solve(A, B, out):
    torch.matmul(A, B, out=out)
