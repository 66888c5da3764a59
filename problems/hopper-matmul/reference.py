"""The product of a float16 matrix with the transpose of another."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(A: Tensor, B: Tensor) -> Inputs:
    return {"out": A.double() @ B.double().T}


def baseline(A: Tensor, B: Tensor, out: Tensor) -> None:
    torch.matmul(A, B.T, out=out)


def work(A: Tensor, B: Tensor) -> Work:
    (M, K), N = A.shape, B.shape[0]
    return Work(flops=2 * M * N * K, bytes_read=A.nbytes + B.nbytes, bytes_written=M * N * A.itemsize)


def check(A: Tensor, B: Tensor) -> None:
    if not all(1 <= size <= 4096 for size in (*A.shape, *B.shape)):
        raise ValueError("M, N and K must be between 1 and 4096.")
    if A.shape[1] % 8:
        raise ValueError("K must be a multiple of 8.")
    if not (A.float().abs() @ B.float().abs().T).half().isfinite().all():
        raise ValueError("A, B and the sums of their products must be finite.")


def normal(draw: Draw, M: int, N: int, K: int) -> Inputs:
    return {"A": draw.normal(M, K).half(), "B": draw.normal(N, K).half()}


def case(M: int, N: int, K: int, cpu: bool = True) -> Case:
    return Case(f"M={M}, N={N}, K={K}", normal, M=M, N=N, K=K, cpu=cpu)


CASES = [
    case(M=1, N=33, K=8),
    case(M=7, N=19, K=40),
    case(M=65, N=71, K=72),
    case(M=128, N=128, K=256),
    # Long enough for a pipeline of four stages to come round to its first phase again.
    case(M=130, N=9, K=584),
    # More tiles of 64 x 64 than an H100 has multiprocessors.
    case(M=1031, N=456, K=24),
    case(M=1153, N=899, K=1032, cpu=False),
]
BENCHMARK = case(M=4096, N=4096, K=4096)
VALUE_KINDS = {}
