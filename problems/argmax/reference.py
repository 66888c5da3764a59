"""The lowest index of a vector's maximum."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor) -> Inputs:
    return {"out": (x == x.max()).nonzero()[0]}


def baseline(x: Tensor, out: Tensor) -> None:
    out.copy_(torch.argmax(x, dim=0, keepdim=True))


def work(x: Tensor) -> Work:
    return Work(flops=len(x) - 1, bytes_read=x.nbytes, bytes_written=4)


def check(x: Tensor) -> None:
    if not 1 <= len(x) <= 2**24:
        raise ValueError(f"N must be between 1 and {2**24}, but it is {len(x)}.")
    if not x.isfinite().all():
        raise ValueError("x must be finite.")


def normal(draw: Draw, N: int) -> Inputs:
    return {"x": draw.normal(N)}


def last(draw: Draw, N: int) -> Inputs:
    x = draw.normal(N)
    x[-1] = x.max() + 1
    return {"x": x}


def tied(draw: Draw, N: int) -> Inputs:
    """The maximum recurs within a block and in others, but not in the first third."""
    x = draw.normal(N)
    x[draw.integers(64, low=N // 3, high=N - 1)] = x.max() + 1
    return {"x": x}


def plateau(draw: Draw, N: int) -> Inputs:
    """Every element after the first maximum equals it, so a thread that loops meets the tie itself."""
    x = draw.normal(N)
    x[int(draw.integers(1, low=N // 16, high=N // 8)) :] = x.max() + 1
    return {"x": x}


def negative(draw: Draw, N: int) -> Inputs:
    return {"x": draw.uniform(N, low=-1e6, high=-1e5)}


def close(draw: Draw, N: int) -> Inputs:
    return {"x": draw.uniform(N, low=1, high=1.0001)}


CASES = [
    Case("N=1", normal, N=1),
    Case("N=100, all negative", negative, N=100),
    Case("N=1023, close values", close, N=1023),
    Case("N=4097, maximum at the end", last, N=4097),
    Case("N=9001, all negative", negative, N=9001),
    Case("N=16384", normal, N=16384),
    Case("N=20011, ties", tied, N=20011),
    Case("N=320009, a long run of ties", plateau, N=320009),
    Case("N=1100003, maximum at the end", last, N=1100003),
]
BENCHMARK = [Case("N=65536", normal, N=2**16), Case("N=16777216", normal, N=2**24)]
VALUE_KINDS = {"ties": tied, "negative values": negative, "close values": close}
