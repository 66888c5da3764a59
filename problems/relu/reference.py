"""The rectified linear unit."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor) -> Inputs:
    return {"out": torch.where(x > 0, x.double(), 0.0)}


def baseline(x: Tensor, out: Tensor) -> None:
    torch.clamp(x, min=0, out=out)


def work(x: Tensor) -> Work:
    return Work(flops=len(x), bytes_read=x.nbytes, bytes_written=x.nbytes)


def check(x: Tensor) -> None:
    if not 1 <= len(x) <= 2**25:
        raise ValueError(f"N must be between 1 and {2**25}, but it is {len(x)}.")
    if not x.isfinite().all():
        raise ValueError("x must be finite.")


def normal(draw: Draw, N: int) -> Inputs:
    return {"x": draw.normal(N)}


def wide(draw: Draw, N: int) -> Inputs:
    return {"x": draw.uniform(N, low=-1000, high=1000)}


CASES = [
    Case("N=1", normal, N=1),
    Case("N=1023, wide range", wide, N=1023),
    Case("N=4096", normal, N=4096),
    Case("N=1100003", normal, N=1100003),
]
BENCHMARK = Case("N=33554432", normal, N=2**25)
VALUE_KINDS = {"a wide range": wide}
