"""Inverted dropout, with a given mask."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor, mask: Tensor, p: float) -> Inputs:
    return {"out": x.double().mul_(mask).div_(1 - p)}


def baseline(x: Tensor, mask: Tensor, out: Tensor, p: float) -> None:
    # One pass over memory, where a product and a division would make two.
    torch.addcmul(x.new_zeros(()), x, mask, value=1 / (1 - p), out=out)


def work(x: Tensor, mask: Tensor, p: float) -> Work:
    return Work(flops=2 * len(x), bytes_read=x.nbytes + mask.nbytes, bytes_written=x.nbytes)


def check(x: Tensor, mask: Tensor, p: float) -> None:
    if not 1 <= len(x) <= 2**25:
        raise ValueError(f"N must be between 1 and {2**25}, but it is {len(x)}.")
    if not 0 <= p <= 0.9:
        raise ValueError(f"p must be between 0 and 0.9, but it is {p}.")
    if not ((mask == 0) | (mask == 1)).all():
        raise ValueError("Every element of mask must be 0 or 1.")
    if not (x / (1 - p)).isfinite().all():
        raise ValueError("x must be finite, and stay so when it is divided by 1 - p.")


def normal(draw: Draw, N: int, p: float) -> Inputs:
    """Half is dropped whatever p is, so that the mask differs from draw to draw even at p = 0."""
    return {"x": draw.normal(N), "mask": (draw.uniform(N) < 0.5).float(), "p": p}


def case(N: int, p: float) -> Case:
    return Case(f"N={N}, p={p}", normal, N=N, p=p)


CASES = [case(N=100, p=0.0), case(N=1023, p=0.9), case(N=4096, p=0.1), case(N=1100003, p=0.35)]
BENCHMARK = case(N=2**25, p=0.5)
