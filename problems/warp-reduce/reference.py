"""The sum of each row of a matrix."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor) -> Inputs:
    return {"out": x.double().sum(dim=1)}


def baseline(x: Tensor, out: Tensor) -> None:
    torch.sum(x, dim=1, out=out)


def work(x: Tensor) -> Work:
    return Work(flops=x.numel() - len(x), bytes_read=x.nbytes, bytes_written=len(x) * x.itemsize)


def check(x: Tensor) -> None:
    M, N = x.shape
    if not (1 <= M <= 1 << 17 and 1 <= N <= 4096):
        raise ValueError("M must be between 1 and 131072, and N between 1 and 4096.")
    if not x.abs().sum(dim=1).isfinite().all():
        raise ValueError("x and the sums of its rows must be finite.")


def normal(draw: Draw, M: int, N: int) -> Inputs:
    return {"x": draw.normal(M, N)}


def case(M: int, N: int) -> Case:
    return Case(f"M={M}, N={N}", normal, M=M, N=N)


CASES = [
    case(M=1, N=1),
    case(M=37, N=1),
    case(M=3, N=31),
    case(M=9, N=33),
    case(M=261, N=99),
    case(M=128, N=256),
    # More rows than the y axis of a grid can hold, and too few columns for a whole warp of float4.
    case(M=65539, N=4),
    case(M=5, N=4095),
]
BENCHMARK = case(M=131072, N=256)
VALUE_KINDS = {}
