"""The mean and the biased variance of a vector."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor) -> Inputs:
    mean = x.double().mean(dim=0, keepdim=True)
    return {"mean": mean, "variance": (x - mean).square().mean(dim=0, keepdim=True)}


def baseline(x: Tensor, mean: Tensor, variance: Tensor) -> None:
    for output, value in zip((variance, mean), torch.var_mean(x, correction=0), strict=True):
        output.copy_(value)


def work(x: Tensor) -> Work:
    return Work(flops=3 * len(x), bytes_read=x.nbytes, bytes_written=8)


def check(x: Tensor) -> None:
    if not 1 <= len(x) <= 2**24:
        raise ValueError(f"N must be between 1 and {2**24}, but it is {len(x)}.")
    if not x.square().sum().isfinite():
        raise ValueError("x and the sum of its squares must be finite.")


def normal(draw: Draw, N: int) -> Inputs:
    return {"x": draw.normal(N) + 1}


def large(draw: Draw, N: int) -> Inputs:
    return {"x": (draw.normal(N) + 1) * -1e5}


def drifting(draw: Draw, N: int) -> Inputs:
    """Blocks differ in their means, so their variances alone do not give the whole's."""
    return {"x": draw.normal(N) + torch.linspace(-2, 4, N, device=draw.device)}


CASES = [
    Case("N=1", normal, N=1),
    Case("N=7", normal, N=7),
    Case("N=1023, large values", large, N=1023),
    Case("N=4097", normal, N=4097),
    Case("N=9001, drifting mean", drifting, N=9001),
    Case("N=16384", normal, N=16384),
    Case("N=1100003, drifting mean", drifting, N=1100003),
]
BENCHMARK = [Case("N=65536", normal, N=2**16), Case("N=16777216", normal, N=2**24)]
VALUE_KINDS = {"a drifting mean": drifting}
