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
    return Work(flops=2 * M * N * K, bytes_read=A.nbytes + B.nbytes, bytes_written=M * N * A.itemsize)


def check(A: Tensor, B: Tensor) -> None:
    if not all(1 <= size <= 4096 for size in (*A.shape, *B.shape)):
        raise ValueError("M, N and K must be between 1 and 4096.")
    if not (A.float().abs() @ B.float().abs()).half().isfinite().all():
        raise ValueError("A, B and the sums of their products must be finite.")


def normal(draw: Draw, M: int, N: int, K: int) -> Inputs:
    return {"A": draw.normal(M, K).half(), "B": draw.normal(K, N).half()}


def case(M: int, N: int, K: int, cpu: bool = True) -> Case:
    return Case(f"M={M}, N={N}, K={K}", normal, M=M, N=N, K=K, cpu=cpu)


CASES = [
    case(M=1, N=33, K=1),
    case(M=7, N=19, K=5),
    case(M=65, N=71, K=35),
    case(M=128, N=128, K=128),
    case(M=130, N=9, K=257),
    # Rows that 16-byte loads can take, but no whole number of fragments.
    case(M=21, N=264, K=40),
    # Long enough for sums in float16 to fail.
    case(M=16, N=48, K=4096),
    case(M=1153, N=899, K=1031, cpu=False),
]
BENCHMARK = case(M=4096, N=4096, K=4096)
VALUE_KINDS = {}
