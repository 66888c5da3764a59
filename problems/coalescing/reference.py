"""Each row of a matrix times its own factor."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor, scale: Tensor) -> Inputs:
    return {"out": scale.double()[:, None] * x.double()}


def baseline(x: Tensor, scale: Tensor, out: Tensor) -> None:
    torch.mul(x, scale[:, None], out=out)


def work(x: Tensor, scale: Tensor) -> Work:
    return Work(flops=x.numel(), bytes_read=x.nbytes + scale.nbytes, bytes_written=x.nbytes)


def check(x: Tensor, scale: Tensor) -> None:
    if not all(1 <= size <= 8192 for size in x.shape):
        raise ValueError("M and N must be between 1 and 8192.")
    if not (x * scale[:, None]).isfinite().all():
        raise ValueError("The products must be finite.")


def normal(draw: Draw, M: int, N: int) -> Inputs:
    return {"x": draw.normal(M, N), "scale": draw.normal(M)}


def case(M: int, N: int) -> Case:
    return Case(f"M={M}, N={N}", normal, M=M, N=N)


CASES = [
    case(M=1, N=1),
    case(M=1, N=70),
    case(M=37, N=1),
    case(M=45, N=99),
    case(M=64, N=128),
    case(M=261, N=31),
    case(M=1031, N=36),
    case(M=9, N=2053),
]
BENCHMARK = case(M=8192, N=4096)
VALUE_KINDS = {}
