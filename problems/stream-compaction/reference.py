"""The positive elements of a vector, in any order."""

import numpy as np
import torch
from torch import Tensor

from grader.authoring import Case, Draw, Free, Inputs, Work, require


def reference(x: Tensor) -> dict[str, Tensor | Free]:
    kept = x[x > 0]
    out = torch.nn.functional.pad(kept, (0, len(x) - len(kept)))
    return {"out": Free(out, where=out == 0), "count": torch.tensor([len(kept)], device=x.device)}


def any_order(got: dict[str, Tensor], expected: dict[str, Tensor], x: Tensor) -> None:
    count = int(expected["count"])
    ours, theirs = (outputs["out"][:count] for outputs in (expected, got))
    if np.array_equal(np.sort(ours.numpy()), np.sort(theirs.numpy())):
        return

    require(
        torch.isin(theirs, ours),
        "Among its first count elements, out has one that is no positive element of x.",
    )
    require(False, "out has a positive element of x too often, and lacks another.")


# x[x > 0] reads the count on the host, so a CUDA graph cannot hold it.
def by_nonzero(x: Tensor, out: Tensor, count: Tensor) -> None:
    keep = x > 0
    torch.index_select(x, 0, torch.nonzero_static(keep, size=len(x), fill_value=0)[:, 0], out=out)
    torch.sum(keep, dim=0, keepdim=True, dtype=torch.int32, out=count)


def by_scatter(x: Tensor, out: Tensor, count: Tensor) -> None:
    """If any element is dropped, the last slot is free to take it."""
    keep = x > 0
    ranks = keep.cumsum(dim=0)
    count.copy_(ranks[-1:])
    out.scatter_(0, torch.where(keep, ranks - 1, len(x) - 1), x)


baseline = [by_nonzero, by_scatter]


def work(x: Tensor) -> Work:
    return Work(flops=len(x), bytes_read=x.nbytes, bytes_written=4 * int((x > 0).sum()) + 4)


def check(x: Tensor) -> None:
    if not 1 <= len(x) <= 2**22:
        raise ValueError(f"N must be between 1 and {2**22}, but it is {len(x)}.")
    if not x.isfinite().all():
        raise ValueError("x must be finite.")


def normal(draw: Draw, N: int) -> Inputs:
    return {"x": draw.normal(N)}


def few(draw: Draw, N: int) -> Inputs:
    return {"x": draw.normal(N) - 3.5}


def positive(draw: Draw, N: int) -> Inputs:
    return {"x": draw.uniform(N, low=0.01, high=2)}


def negative(draw: Draw, N: int) -> Inputs:
    return {"x": -draw.uniform(N)}


def integers(draw: Draw, N: int) -> Inputs:
    return {"x": draw.integers(N, low=-2, high=3).float()}


CASES = [
    Case("N=1, positive", positive, N=1),
    Case("N=100, none positive", negative, N=100),
    Case("N=1023, zeros and repeats", integers, N=1023),
    Case("N=4097, all positive", positive, N=4097),
    Case("N=8192", normal, N=8192),
    Case("N=20011, few positive", few, N=20011),
    # More than 1024 blocks of 1024, whose counts one such block cannot scan.
    Case("N=1100003", normal, N=1100003),
]
BENCHMARK = Case("N=4194304", normal, N=2**22)
VALUE_KINDS = {"positive values": positive, "zeros and repeats": integers}
