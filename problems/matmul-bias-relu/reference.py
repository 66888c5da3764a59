"""A linear layer and its ReLU."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(A: Tensor, B: Tensor, bias: Tensor) -> Inputs:
    return {"out": (A.double() @ B.double() + bias.double()).clamp(min=0)}


def baseline(A: Tensor, B: Tensor, bias: Tensor, out: Tensor) -> None:
    torch.addmm(bias, A, B, out=out).relu_()


def work(A: Tensor, B: Tensor, bias: Tensor) -> Work:
    (M, K), N = A.shape, B.shape[1]
    return Work(
        flops=2 * M * N * (K + 1),
        bytes_read=A.nbytes + B.nbytes + bias.nbytes,
        bytes_written=M * N * A.itemsize,
    )


def check(A: Tensor, B: Tensor, bias: Tensor) -> None:
    if not all(1 <= size <= 4096 for size in (*A.shape, *B.shape)):
        raise ValueError("M, N and K must be between 1 and 4096.")
    if not (A.abs() @ B.abs() + bias.abs()).isfinite().all():
        raise ValueError("A, B, bias and the sums of their terms must be finite.")


def layer(draw: Draw, M: int, N: int, K: int) -> Inputs:
    """Scaled so that the product does not drown the bias, however long the sum."""
    return {"A": draw.normal(M, K), "B": draw.normal(K, N) / K**0.5, "bias": draw.normal(N)}


def beyond_16_bits(draw: Draw, M: int, N: int, K: int) -> Inputs:
    """Too large and too small for float16, with terms that cancel in pairs, too finely for bfloat16."""
    pairs = torch.arange(K, device=draw.device) // 2
    signs = 1 - 2 * (torch.arange(K, device=draw.device) % 2)
    scales = (1 << draw.integers(K, low=20, high=30)).float()[pairs]
    scales = torch.where(pairs % 2 == 0, scales, 1 / scales)

    # TF32 holds integers up to 2048 exactly, and cuts both values of a pair in B alike.
    A = (1024 + signs * draw.integers(M, K, low=1, high=32)) * scales
    B = draw.normal(K, N)[pairs] * (signs / scales)[:, None]
    return {"A": A, "B": B / (32 * K**0.5), "bias": draw.normal(N)}


def positive_bias(draw: Draw, M: int, N: int, K: int) -> Inputs:
    """About half of each column stays above zero, or more, so a single column will do."""
    inputs = layer(draw, M, N, K)
    inputs["bias"].abs_()
    return inputs


def case(M: int, N: int, K: int, cpu: bool = True) -> Case:
    return Case(f"M={M}, N={N}, K={K}", layer, M=M, N=N, K=K, cpu=cpu)


# The tolerance follows the output's RMS. So every case has too many columns for the bias to push all of
# them to zero, or close to it, unless its bias is positive.
CASES = [
    case(M=1, N=67, K=1),
    case(M=7, N=37, K=5),
    Case("M=67, N=1, K=33", positive_bias, M=67, N=1, K=33),
    case(M=32, N=64, K=48),
    # Whole steps along K, but ragged tiles.
    case(M=48, N=80, K=128),
    Case("M=33, N=52, K=68, beyond 16 bits", beyond_16_bits, M=33, N=52, K=68),
    case(M=17, N=31, K=257),
    case(M=15, N=257, K=31),
    case(M=65, N=71, K=67),
    # More than eight tiles of 128 rows, and more tiles of 64 x 64 than an H100 has multiprocessors.
    case(M=1031, N=453, K=9),
    case(M=1, N=4095, K=300),
    case(M=257, N=33, K=4095),
    case(M=512, N=768, K=256),
    case(M=1153, N=899, K=1031, cpu=False),
]
BENCHMARK = case(M=4096, N=4096, K=512)
BENCHMARK_TILE = {"M": 16, "N": 64}
VALUE_KINDS = {"values beyond 16 bits": beyond_16_bits}
