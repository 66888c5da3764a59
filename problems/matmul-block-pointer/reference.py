"""The product of two matrices whose rows are aligned for tensor descriptors."""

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
    if any(size % 4 for size in B.shape):
        raise ValueError(
            "N and K must be multiples of 4, so that every row starts at a multiple of 16 bytes."
        )
    if not (A.abs() @ B.abs()).isfinite().all():
        raise ValueError("A, B and the sums of their products must be finite.")


def normal(draw: Draw, M: int, N: int, K: int) -> Inputs:
    return {"A": draw.normal(M, K), "B": draw.normal(K, N)}


def beyond_16_bits(draw: Draw, M: int, N: int, K: int) -> Inputs:
    """Too large and too small for float16, with terms that cancel in pairs, too finely for bfloat16."""
    pairs = torch.arange(K, device=draw.device) // 2
    signs = 1 - 2 * (torch.arange(K, device=draw.device) % 2)
    scales = (1 << draw.integers(K, low=20, high=30)).float()[pairs]
    scales = torch.where(pairs % 2 == 0, scales, 1 / scales)

    # TF32 holds integers up to 2048 exactly, and cuts both values of a pair in B alike.
    A = (1024 + signs * draw.integers(M, K, low=1, high=32)) * scales
    B = draw.normal(K, N)[pairs] * (signs / scales)[:, None]
    return {"A": A, "B": B}


def case(M: int, N: int, K: int, cpu: bool = True) -> Case:
    return Case(f"M={M}, N={N}, K={K}", normal, M=M, N=N, K=K, cpu=cpu)


CASES = [
    case(M=1, N=20, K=4),
    case(M=7, N=20, K=12),
    case(M=32, N=64, K=48),
    # Whole steps along K, but ragged tiles.
    case(M=48, N=80, K=128),
    Case("M=33, N=52, K=68, beyond 16 bits", beyond_16_bits, M=33, N=52, K=68),
    case(M=17, N=28, K=260),
    case(M=15, N=260, K=28),
    case(M=65, N=76, K=68),
    # More than eight tiles of 128 rows, and more tiles of 64 x 64 than an H100 has multiprocessors.
    case(M=1031, N=452, K=12),
    case(M=1, N=4092, K=300),
    case(M=257, N=4, K=4092),
    case(M=512, N=768, K=256),
    case(M=1153, N=900, K=1028, cpu=False),
]
BENCHMARK = case(M=4096, N=4096, K=4096)
BENCHMARK_TILE = {"M": 16, "N": 64}
VALUE_KINDS = {"values beyond 16 bits": beyond_16_bits}
