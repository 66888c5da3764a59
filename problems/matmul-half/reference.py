"""The product of two float16 matrices."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(A: Tensor, B: Tensor) -> Inputs:
    return {"out": A.double() @ B.double()}


def baseline(A: Tensor, B: Tensor, out: Tensor) -> None:
    torch.matmul(A, B, out=out)


def work(A: Tensor, B: Tensor) -> Work:
    (M, K), N = A.shape, B.shape[1]
    return Work(flops=2 * M * N * K, bytes_read=A.nbytes + B.nbytes, bytes_written=2 * M * N)


def check(A: Tensor, B: Tensor) -> None:
    (M, K), N = A.shape, B.shape[1]
    if not (1 <= M <= 8192 and 8 <= N <= 16384 and 8 <= K <= 4096):
        raise ValueError("M must be between 1 and 8192, N between 8 and 16384, and K between 8 and 4096.")
    if N % 8 or K % 8:
        raise ValueError(f"N and K must be multiples of 8, but they are {N} and {K}.")
    if not (A.float() @ B.float()).half().isfinite().all():
        raise ValueError("A, B and their product must be finite in float16.")


def normal(draw: Draw, M: int, N: int, K: int) -> Inputs:
    return {"A": draw.normal(M, K).half(), "B": draw.normal(K, N).half()}


def cancelling(draw: Draw, M: int, N: int, K: int) -> Inputs:
    """Halfway along K, each sum is near 100,000. At the end it is a few thousand."""
    level = (200_000 / K) ** 0.5
    B = 4 * draw.normal(K, N) + level
    B[K // 2 :] *= -1
    return {"A": (4 * draw.normal(M, K) + level).half(), "B": B.half()}


def case(M: int, N: int, K: int, cpu: bool = True) -> Case:
    return Case(f"M={M}, N={N}, K={K}", normal, M=M, N=N, K=K, cpu=cpu)


CASES = [
    case(M=1, N=24, K=8),
    Case("M=19, N=40, K=264, sums that cancel", cancelling, M=19, N=40, K=264),
    case(M=131, N=264, K=72),
    case(M=1155, N=136, K=24),
    case(M=32, N=64, K=1024),
    # A kernel for a single row meets a long, ragged sum too.
    case(M=1, N=72, K=4088),
    # More tiles of 128 x 128 than an H100 has multiprocessors, so a persistent program takes a second one.
    case(M=129, N=8456, K=8),
    case(M=2309, N=4104, K=264, cpu=False),
]
BENCHMARK = [case(M=2048, N=2048, K=2048), case(M=4096, N=4096, K=4096), case(M=4096, N=14336, K=4096)]
VALUE_KINDS = {"sums that cancel": cancelling}
