"""The outer product of two vectors."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(a: Tensor, b: Tensor) -> Inputs:
    return {"out": a.double()[:, None] * b.double()}


def baseline(a: Tensor, b: Tensor, out: Tensor) -> None:
    torch.outer(a, b, out=out)


def work(a: Tensor, b: Tensor) -> Work:
    return Work(flops=len(a) * len(b), bytes_read=a.nbytes + b.nbytes, bytes_written=len(a) * b.nbytes)


def check(a: Tensor, b: Tensor) -> None:
    if not all(1 <= len(vector) <= 8192 for vector in (a, b)):
        raise ValueError("M and N must be between 1 and 8192.")
    if not (a.abs().max() * b.abs().max()).isfinite():
        raise ValueError("a, b and their products must be finite.")


def normal(draw: Draw, M: int, N: int) -> Inputs:
    return {"a": draw.normal(M), "b": draw.normal(N)}


def case(M: int, N: int) -> Case:
    return Case(f"M={M}, N={N}", normal, M=M, N=N)


CASES = [case(M=1, N=1), case(M=5, N=8191), case(M=4101, N=31), case(M=64, N=256), case(M=515, N=389)]
BENCHMARK = case(M=8192, N=4096)
