"""Mistake: PyTorch copies a transposed view into out."""


def solve(A, out):
    out.copy_(A.T)
