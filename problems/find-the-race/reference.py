"""The variance of each row of a matrix, and the number of its negative elements."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor) -> Inputs:
    deviations = x.double() - x.double().mean(dim=1, keepdim=True)
    return {"variance": deviations.square().mean(dim=1), "negatives": (x < 0).sum().int().reshape(1)}


def baseline(x: Tensor, variance: Tensor, negatives: Tensor) -> None:
    torch.var(x, dim=1, correction=0, out=variance)
    negatives.copy_((x < 0).sum(dtype=torch.int32))


def work(x: Tensor) -> Work:
    return Work(flops=3 * x.numel(), bytes_read=x.nbytes, bytes_written=4 * len(x) + 4)


def check(x: Tensor) -> None:
    if not all(1 <= size <= 8192 for size in x.shape):
        raise ValueError("M and N must be between 1 and 8192.")
    if not x.square().sum(dim=1).isfinite().all():
        raise ValueError("x and the sums of its squares must be finite.")


def normal(draw: Draw, M: int, N: int) -> Inputs:
    return {"x": draw.normal(M, N)}


def case(M: int, N: int) -> Case:
    return Case(f"M={M}, N={N}", normal, M=M, N=N)


CASES = [
    case(M=1, N=1),
    case(M=1031, N=2),
    case(M=3, N=255),
    case(M=9, N=257),
    case(M=32, N=1024),
    case(M=2, N=8191),
]
BENCHMARK = case(M=8192, N=4096)
VALUE_KINDS = {}
