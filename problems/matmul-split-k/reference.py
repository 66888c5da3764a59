"""The product of two matrices, with a small output and a long sum."""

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
    for name, size, limit in (("M", len(A), 160), ("N", B.shape[1], 160), ("K", len(B), 131072)):
        if not 1 <= size <= limit:
            raise ValueError(f"{name} must be between 1 and {limit}, but it is {size}.")
    if not (A.abs() @ B.abs()).isfinite().all():
        raise ValueError("A, B and the sums of their products must be finite.")


def normal(draw: Draw, M: int, N: int, K: int) -> Inputs:
    return {"A": draw.normal(M, K), "B": draw.normal(K, N)}


def case(M: int, N: int, K: int, cpu: bool = True) -> Case:
    return Case(f"M={M}, N={N}, K={K}", normal, M=M, N=N, K=K, cpu=cpu)


# The interpreter pays for every tile, so its cases are long on one axis at a time.
CASES = [
    case(M=1, N=1, K=1),
    case(M=7, N=19, K=3),
    case(M=129, N=15, K=31),
    case(M=15, N=131, K=67),
    case(M=16, N=32, K=512),
    case(M=17, N=9, K=1025),
    case(M=5, N=13, K=2303),
    case(M=1, N=33, K=100003, cpu=False),
    case(M=32, N=32, K=65536, cpu=False),
    case(M=159, N=130, K=10007, cpu=False),
]
BENCHMARK = case(M=64, N=64, K=131072)
