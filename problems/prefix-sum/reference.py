"""The inclusive prefix sum of a vector."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor) -> Inputs:
    return {"out": x.double().cumsum(dim=0)}


def baseline(x: Tensor, out: Tensor) -> None:
    torch.cumsum(x, dim=0, out=out)


def work(x: Tensor) -> Work:
    return Work(flops=len(x) - 1, bytes_read=x.nbytes, bytes_written=x.nbytes)


def check(x: Tensor) -> None:
    if not 1 <= len(x) <= 2**24:
        raise ValueError(f"N must be between 1 and {2**24}, but it is {len(x)}.")
    if not x.abs().sum().isfinite():
        raise ValueError("x and the sum of its magnitudes must be finite.")


def normal(draw: Draw, N: int) -> Inputs:
    """Scaled so that one absolute tolerance suits every length, even where the sum crosses zero."""
    return {"x": draw.normal(N) / N**0.5}


def case(N: int) -> Case:
    return Case(f"N={N}", normal, N=N)


# The last has more than 1024 blocks of 1024, whose totals one such block cannot scan.
CASES = [case(N) for N in (1, 33, 1023, 4097, 16384, 70001, 1100003)]
BENCHMARK = [case(2**16), case(2**24)]
VALUE_KINDS = {}
