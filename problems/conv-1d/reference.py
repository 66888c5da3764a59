"""A filter slid along a signal, with no flip and no padding."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor, kernel: Tensor) -> Inputs:
    x, length = x.double(), len(x) - len(kernel) + 1
    out = x.new_zeros(length)
    for tap, weight in enumerate(kernel.tolist()):
        out.add_(x[tap : tap + length], alpha=weight)
    return {"out": out}


def baseline(x: Tensor, kernel: Tensor, out: Tensor) -> None:
    out.copy_(torch.conv1d(x[None, None], kernel[None, None])[0, 0])


def work(x: Tensor, kernel: Tensor) -> Work:
    length = len(x) - len(kernel) + 1
    return Work(flops=2 * length * len(kernel), bytes_read=x.nbytes + kernel.nbytes, bytes_written=4 * length)


def check(x: Tensor, kernel: Tensor) -> None:
    if not (1 <= len(kernel) <= 1024 and len(kernel) <= len(x) <= 2**24):
        raise ValueError(f"kN must be between 1 and 1024, and N between kN and {2**24}.")
    if not (x.abs().max() * kernel.abs().sum()).isfinite():
        raise ValueError("x, the kernel and the sums of their products must be finite.")


def normal(draw: Draw, N: int, kN: int) -> Inputs:
    return {"x": draw.normal(N), "kernel": draw.normal(kN) / kN**0.5}


def case(N: int, kN: int) -> Case:
    return Case(f"N={N}, kN={kN}", normal, N=N, kN=kN)


CASES = [
    case(N=1, kN=1),
    case(N=100, kN=4),
    case(N=1027, kN=3),
    case(N=2100, kN=1024),
    case(N=4099, kN=255),
    case(N=70001, kN=7),
    case(N=1100003, kN=2),
]
BENCHMARK = [case(N=2**22, kN=255), case(N=2**24, kN=7)]
VALUE_KINDS = {}
