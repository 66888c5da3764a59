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


def positive(draw: Draw, M: int, N: int, K: int) -> Inputs:
    """For a lone sum, which must not cancel: the tolerance follows its size."""
    return {name: values.abs() for name, values in normal(draw, M, N, K).items()}


def beyond_16_bits(draw: Draw, M: int, N: int, K: int) -> Inputs:
    """Too large and too small for float16, with terms that cancel in pairs, too finely for bfloat16."""
    pairs = torch.arange(K, device=draw.device) // 2
    signs = 1 - 2 * (torch.arange(K, device=draw.device) % 2)
    scales = (1 << draw.integers(K, low=20, high=30)).float()[pairs]
    scales = torch.where(pairs % 2 == 0, scales, 1 / scales)

    # TF32 holds integers up to 2048 exactly, and cuts both values of a pair in B alike.
    A = (1024 + signs * draw.integers(M, K, low=1, high=32)) * scales
    B = draw.normal(K, N)[pairs]

    # As in `positive`, a lone sum must not come near zero.
    return {"A": A, "B": (B.abs() if M == N == 1 else B) * (signs / scales)[:, None]}


def case(M: int, N: int, K: int, cpu: bool = True) -> Case:
    return Case(f"M={M}, N={N}, K={K}", normal, M=M, N=N, K=K, cpu=cpu)


CASES = [
    case(M=1, N=1, K=1),
    case(M=7, N=19, K=3),
    case(M=129, N=15, K=31),
    case(M=15, N=131, K=67),
    case(M=16, N=32, K=512),
    Case("M=33, N=52, K=68, beyond 16 bits", beyond_16_bits, M=33, N=52, K=68),
    # Several tiles along both axes, each with several slices.
    case(M=67, N=71, K=1025),
    case(M=5, N=13, K=2303),
    case(M=1, N=33, K=20011),
    Case("M=1, N=1, K=16411, positive", positive, M=1, N=1, K=16411),
    case(M=1, N=33, K=100003, cpu=False),
    case(M=32, N=32, K=66560),
    case(M=159, N=130, K=10007, cpu=False),
]
BENCHMARK = case(M=64, N=64, K=131072)
VALUE_KINDS = {"values beyond 16 bits": beyond_16_bits}
