"""The logarithm of the sum of each row's exponentials."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor) -> Inputs:
    largest = x.amax(dim=1).nan_to_num(neginf=0).double()
    return {"out": largest + (x - largest[:, None]).exp().sum(dim=1).log()}


def baseline(x: Tensor, out: Tensor) -> None:
    torch.logsumexp(x, dim=1, out=out)


def work(x: Tensor) -> Work:
    # A comparison, a subtraction, an exponential and an addition for each element.
    return Work(flops=4 * x.numel(), bytes_read=x.nbytes, bytes_written=4 * len(x))


def check(x: Tensor) -> None:
    M, N = x.shape
    if not (1 <= M <= 4096 and 1 <= N <= 2**17):
        raise ValueError("M must be between 1 and 4096, and N between 1 and 131072.")
    if not ((x.abs() <= 1e30) | x.isneginf()).all():
        raise ValueError("Each element of x must be -inf, or between -1e30 and 1e30.")


def normal(draw: Draw, M: int, N: int) -> Inputs:
    return {"x": draw.normal(M, N)}


def every_kind(draw: Draw, M: int, N: int) -> Inputs:
    x = draw.normal(M, N)
    x[0::6] += 200
    x[1::6] -= 200
    x[2::6] += torch.linspace(-200, 200, N, device=draw.device)
    x[3::6, : 3 * N // 4] = -torch.inf
    x[4::6].masked_fill_(x[4::6] > 0, -torch.inf)
    x[5::6] = -torch.inf
    return {"x": x}


CASES = [
    Case("M=1, N=1", normal, M=1, N=1),
    Case("M=1101, N=7", normal, M=1101, N=7),
    Case("M=6, N=100, extreme and masked rows", every_kind, M=6, N=100),
    Case("M=5, N=2049", normal, M=5, N=2049),
    Case("M=12, N=4096, extreme and masked rows", every_kind, M=12, N=4096),
    Case("M=6, N=131071, extreme and masked rows", every_kind, M=6, N=131071),
]
BENCHMARK = [Case("M=32, N=131072", normal, M=32, N=2**17), Case("M=4096, N=4096", normal, M=4096, N=4096)]
BENCHMARK_TILE = {"M": 8}
VALUE_KINDS = {"extreme and masked rows": every_kind}
