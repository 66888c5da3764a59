"""The dot product of two vectors."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(a: Tensor, b: Tensor) -> Inputs:
    return {"out": (a.double() * b.double()).sum(dim=0, keepdim=True)}


def baseline(a: Tensor, b: Tensor, out: Tensor) -> None:
    torch.dot(a, b, out=out[0])


def work(a: Tensor, b: Tensor) -> Work:
    return Work(flops=2 * len(a) - 1, bytes_read=a.nbytes + b.nbytes, bytes_written=4)


def check(a: Tensor, b: Tensor) -> None:
    if not 1 <= len(a) <= 2**24:
        raise ValueError(f"N must be between 1 and {2**24}, but it is {len(a)}.")
    if not (a * b).abs().sum().isfinite():
        raise ValueError("a, b and the sum of their products' magnitudes must be finite.")


def normal(draw: Draw, N: int) -> Inputs:
    """Scaled so that one absolute tolerance suits every length, even if the sum cancels."""
    return {"a": draw.normal(N), "b": draw.normal(N) / N**0.5}


def large(draw: Draw, N: int) -> Inputs:
    return {"a": draw.uniform(N, high=1e6), "b": draw.uniform(N)}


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
