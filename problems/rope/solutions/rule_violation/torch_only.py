"""Mistake: PyTorch does the rotation."""


def solve(x, cos, sin, out):
    even, odd = x[:, 0::2], x[:, 1::2]
    out[:, 0::2] = even * cos - odd * sin
    out[:, 1::2] = even * sin + odd * cos
