"""Mistake: PyTorch does all the work."""

import torch


def solve(Q, K, V, out):
    out.copy_(torch.nn.functional.scaled_dot_product_attention(Q[None], K[None], V[None])[0])
