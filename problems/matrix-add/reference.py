"""The sum of two matrices."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(A: Tensor, B: Tensor) -> Inputs:
    return {"out": A.double().add_(B)}


def baseline(A: Tensor, B: Tensor, out: Tensor) -> None:
    torch.add(A, B, out=out)


def work(A: Tensor, B: Tensor) -> Work:
    return Work(flops=A.numel(), bytes_read=A.nbytes + B.nbytes, bytes_written=A.nbytes)


def check(A: Tensor, B: Tensor) -> None:
    if not all(1 <= size <= 8192 for size in A.shape):
        raise ValueError("M and N must be between 1 and 8192.")
    if not (A + B).isfinite().all():
        raise ValueError("A, B and their sum must be finite.")


def normal(draw: Draw, M: int, N: int) -> Inputs:
    return {"A": draw.normal(M, N), "B": draw.normal(M, N)}


def case(M: int, N: int) -> Case:
    return Case(f"M={M}, N={N}", normal, M=M, N=N)


CASES = [case(M=1, N=1), case(M=5, N=2051), case(M=1029, N=31), case(M=64, N=256), case(M=515, N=389)]
BENCHMARK = case(M=8192, N=4096)
