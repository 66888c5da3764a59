"""Each row of a matrix in ascending order."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor) -> Inputs:
    return {"out": x.sort(dim=1).values}


def baseline(x: Tensor, out: Tensor) -> None:
    torch.sort(x, dim=1, out=(out, torch.empty_like(x, dtype=torch.int64)))


def work(x: Tensor) -> Work:
    return Work(flops=x.numel() - len(x), bytes_read=x.nbytes, bytes_written=x.nbytes)


def check(x: Tensor) -> None:
    M, N = x.shape
    if not (1 <= M <= 16384 and 1 <= N <= 2048):
        raise ValueError("M must be between 1 and 16384, and N between 1 and 2048.")
    if x.isnan().any():
        raise ValueError("x must not hold NaN.")


def normal(draw: Draw, M: int, N: int) -> Inputs:
    return {"x": draw.normal(M, N)}


def every_kind(draw: Draw, M: int, N: int) -> Inputs:
    """Huge and infinite values, ties, ascending rows and descending rows."""
    x = draw.normal(M, N)
    x[0::4] *= 3e38
    x[1::4] = x[1::4].round() + 0.5
    x[2::4] = x[2::4].sort(dim=1).values
    x[3::4] = x[3::4].sort(dim=1, descending=True).values
    return {"x": x}


CASES = [
    Case("M=1, N=1", normal, M=1, N=1),
    Case("M=2201, N=7", normal, M=2201, N=7),
    Case("M=8, N=65, extreme, tied and ordered rows", every_kind, M=8, N=65),
    Case("M=19, N=127", normal, M=19, N=127),
    Case("M=2, N=2048", normal, M=2, N=2048),
    Case("M=4, N=1200, extreme, tied and ordered rows", every_kind, M=4, N=1200),
]
BENCHMARK = [Case("M=16384, N=100", normal, M=16384, N=100), Case("M=2048, N=2000", normal, M=2048, N=2000)]
VALUE_KINDS = {"extreme, tied and ordered rows": every_kind}
