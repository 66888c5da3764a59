"""Mistake: PyTorch does all the work."""

import torch


def solve(Q, K, V, out):
    scores = Q @ K.T * Q.shape[1] ** -0.5
    out.copy_(torch.softmax(scores, dim=1) @ V)
