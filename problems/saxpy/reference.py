"""A vector times a number, plus another vector."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(a: float, x: Tensor, y: Tensor) -> Inputs:
    return {"out": x.double().mul_(a).add_(y)}


def baseline(a: float, x: Tensor, y: Tensor, out: Tensor) -> None:
    torch.add(y, x, alpha=a, out=out)


def work(a: float, x: Tensor, y: Tensor) -> Work:
    return Work(flops=2 * len(x), bytes_read=x.nbytes + y.nbytes, bytes_written=x.nbytes)


def check(a: float, x: Tensor, y: Tensor) -> None:
    if not 1 <= len(x) <= 2**25:
        raise ValueError(f"N must be between 1 and {2**25}, but it is {len(x)}.")
    if not -3 <= a <= 3:
        raise ValueError(f"a must be between -3 and 3, but it is {a}.")
    if not (a * x + y).isfinite().all():
        raise ValueError("x, y and the result must be finite.")


def normal(draw: Draw, N: int, a: float) -> Inputs:
    return {"a": a, "x": draw.normal(N), "y": draw.normal(N)}


def case(N: int, a: float) -> Case:
    return Case(f"N={N}, a={a}", normal, N=N, a=a)


CASES = [
    case(N=1, a=1.5),
    case(N=100, a=0.0),
    case(N=1023, a=-0.001),
    case(N=4096, a=2.718),
    case(N=1100003, a=-3.0),
]
BENCHMARK = case(N=2**25, a=0.7)
