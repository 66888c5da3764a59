"""The sum of a vector."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor) -> Inputs:
    return {"out": x.double().sum(dim=0, keepdim=True)}


def baseline(x: Tensor, out: Tensor) -> None:
    torch.sum(x, dim=0, keepdim=True, out=out)


def work(x: Tensor) -> Work:
    return Work(flops=len(x) - 1, bytes_read=x.nbytes, bytes_written=4)


def check(x: Tensor) -> None:
    if not 1 <= len(x) <= 2**24:
        raise ValueError(f"N must be between 1 and {2**24}, but it is {len(x)}.")
    if not x.abs().sum().isfinite():
        raise ValueError("x and the sum of its magnitudes must be finite.")


def normal(draw: Draw, N: int) -> Inputs:
    """Scaled so that one absolute tolerance suits every length, even if the sum cancels."""
    return {"x": draw.normal(N) / N**0.5}


def large(draw: Draw, N: int) -> Inputs:
    return {"x": draw.uniform(N, high=1e6)}


CASES = [
    Case("N=1", normal, N=1),
    Case("N=33, large values", large, N=33),
    Case("N=1023", normal, N=1023),
    Case("N=4097", normal, N=4097),
    Case("N=16384", normal, N=16384),
    Case("N=4300003", normal, N=4300003),
]
BENCHMARK = [Case("N=65536", normal, N=2**16), Case("N=16777216", normal, N=2**24)]
VALUE_KINDS = {}
