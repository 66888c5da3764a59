"""The Gaussian error linear unit, in its exact form."""

import math

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor) -> Inputs:
    return {"out": x.double().div_(-math.sqrt(2)).erfc_().mul_(x).div_(2)}


def baseline(x: Tensor, out: Tensor) -> None:
    torch.ops.aten.gelu.out(x, out=out)


def work(x: Tensor) -> Work:
    return Work(flops=5 * len(x), bytes_read=x.nbytes, bytes_written=x.nbytes)


def check(x: Tensor) -> None:
    if not 1 <= len(x) <= 2**25:
        raise ValueError(f"N must be between 1 and {2**25}, but it is {len(x)}.")
    if not x.isfinite().all():
        raise ValueError("x must be finite.")


def normal(draw: Draw, N: int) -> Inputs:
    return {"x": draw.normal(N)}


def wide(draw: Draw, N: int) -> Inputs:
    return {"x": draw.uniform(N, low=-10, high=10)}


CASES = [
    Case("N=1", normal, N=1),
    Case("N=1023, wide range", wide, N=1023),
    Case("N=4096", normal, N=4096),
    Case("N=1100003", normal, N=1100003),
]
BENCHMARK = Case("N=33554432", normal, N=2**25)
VALUE_KINDS = {"a wide range": wide}
