"""The k largest elements of each row, and their columns."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work, require


def reference(x: Tensor, k: int) -> Inputs:
    values, indices = x.sort(dim=1, descending=True, stable=True)
    return {"values": values[:, :k].contiguous(), "indices": indices[:, :k].contiguous()}


def any_ties(got: dict[str, Tensor], expected: dict[str, Tensor], x: Tensor, k: int) -> None:
    indices = got["indices"].long()
    require(x.gather(1, indices) == got["values"], "An index does not point at its value.")
    require((indices.sort().values.diff() > 0).all(dim=1), "A row names one column twice.")


def baseline(x: Tensor, k: int, values: Tensor, indices: Tensor) -> None:
    wide = torch.empty_like(indices, dtype=torch.int64)
    torch.topk(x, k, dim=1, out=(values, wide))
    indices.copy_(wide)


def work(x: Tensor, k: int) -> Work:
    return Work(flops=x.numel() - len(x), bytes_read=x.nbytes, bytes_written=8 * len(x) * k)


def check(x: Tensor, k: int) -> None:
    M, N = x.shape
    if not (1 <= M <= 16384 and 1 <= N <= 4096):
        raise ValueError("M must be between 1 and 16384, and N between 1 and 4096.")
    if not 1 <= k <= min(N, 64):
        raise ValueError(f"k must be between 1 and {min(N, 64)}, but it is {k}.")
    if not x.isfinite().all():
        raise ValueError("x must be finite.")


def normal(draw: Draw, M: int, N: int, k: int) -> Inputs:
    return {"x": draw.normal(M, N), "k": k}


def every_kind(draw: Draw, M: int, N: int, k: int) -> Inputs:
    """Rows of ties, negative rows, and rising rows, whose winners are all neighbours."""
    x = draw.normal(M, N)
    x[0::3] = x[0::3].round() + draw.uniform(1)
    x[1::3] = draw.uniform(*x[1::3].shape, low=-1e6, high=-1e5)
    x[2::3] = x[2::3].sort(dim=1).values
    return {"x": x, "k": k}


CASES = [
    Case("M=1, N=1, k=1", normal, M=1, N=1, k=1),
    Case("M=67, N=7, k=7", normal, M=67, N=7, k=7),
    Case("M=9, N=200, k=33, tied, negative and rising rows", every_kind, M=9, N=200, k=33),
    Case("M=37, N=255, k=8", normal, M=37, N=255, k=8),
    Case("M=3, N=4096, k=64, tied, negative and rising rows", every_kind, M=3, N=4096, k=64),
    # A long row that ends within a chunk, where the rising row has its winners.
    Case("M=3, N=3008, k=16, tied, negative and rising rows", every_kind, M=3, N=3008, k=16),
]
BENCHMARK = [
    Case("M=16384, N=256, k=8", normal, M=16384, N=256, k=8),
    Case("M=1024, N=4096, k=32", normal, M=1024, N=4096, k=32),
]
VALUE_KINDS = {"tied, negative and rising rows": every_kind}
