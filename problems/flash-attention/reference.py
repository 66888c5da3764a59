"""Scaled dot-product attention for one head, with any numbers of queries and keys."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work


def reference(Q: Tensor, K: Tensor, V: Tensor) -> Inputs:
    scores = Q.double() / math.sqrt(Q.shape[1]) @ K.double().T
    return {"out": torch.softmax(scores, dim=1) @ V.double()}


def fused(Q: Tensor, K: Tensor, V: Tensor, out: Tensor) -> None:
    # PyTorch's fused kernels need a batch axis and a head axis.
    out.copy_(functional.scaled_dot_product_attention(Q[None, None], K[None, None], V[None, None])[0, 0])


def fused_in_float16(Q: Tensor, K: Tensor, V: Tensor, out: Tensor) -> None:
    fused(Q.half(), K.half(), V.half(), out)


baseline = [fused, fused_in_float16]


def work(Q: Tensor, K: Tensor, V: Tensor) -> Work:
    (M, D), N = Q.shape, len(K)
    return Work(flops=4 * M * N * D, bytes_read=Q.nbytes + K.nbytes + V.nbytes, bytes_written=Q.nbytes)


def check(Q: Tensor, K: Tensor, V: Tensor) -> None:
    if not all(1 <= rows <= 8192 for rows in (len(Q), len(K))):
        raise ValueError("Q, K and V must have between 1 and 8192 rows.")
    if not 2 <= Q.shape[1] <= 64:
        raise ValueError(f"D must be between 2 and 64, but it is {Q.shape[1]}.")
    if not all(tensor.isfinite().all() for tensor in (Q, K, V)):
        raise ValueError("Q, K and V must be finite.")


def normal(draw: Draw, M: int, N: int, D: int) -> Inputs:
    return {"Q": draw.normal(M, D), "K": draw.normal(N, D), "V": draw.normal(N, D)}


def large_scores(draw: Draw, M: int, N: int, D: int) -> Inputs:
    """At D = 64, scores near 180 in the even rows and near -180 in the odd ones."""
    # Small integers, because TF32 holds them exactly: rounding a score of 180 would fail correct code.
    # The keys differ little, so that several share the weight of a row.
    Q = draw.integers(M, D, low=4, high=6).float()
    K = draw.integers(N, D, low=4, high=5).float()
    Q[1::2] *= -1
    return {"Q": Q, "K": K, "V": draw.normal(N, D)}


def jumping_scores(draw: Draw, M: int, N: int, D: int) -> Inputs:
    """Large scores that change sign halfway along the keys, so that half the rows fall and half rise."""
    inputs = large_scores(draw, M, N, D)
    inputs["K"][N // 2 :] *= -1
    return inputs


def level_scores(draw: Draw, M: int, N: int, D: int) -> Inputs:
    """Scores near 180 or -180 at any D. All keys are equal, so no rounding of a score changes the weights."""
    size = round((180 / D**0.5) ** 0.5)
    Q = draw.integers(M, D, low=size - 1, high=size + 1).float()
    Q[1::2] *= -1
    return {"Q": Q, "K": Q.new_full((N, D), size), "V": draw.normal(N, D)}


def far_scores(draw: Draw, M: int, N: int, D: int) -> Inputs:
    return (large_scores if D == 64 else level_scores)(draw, M, N, D)


def case(make, M: int, N: int, D: int, cpu: bool = True) -> Case:
    kind = "" if make is normal else f", {make.__name__.replace('_', ' ')}"
    return Case(f"M={M}, N={N}, D={D}{kind}", make, M=M, N=N, D=D, cpu=cpu)


CASES = [
    case(normal, M=1, N=1, D=8),
    case(normal, M=33, N=7, D=5),
    case(normal, M=17, N=65, D=13),
    case(large_scores, M=6, N=40, D=64),
    case(normal, M=65, N=31, D=48),
    # The smallest case in which a score matrix is over the limit on scratch, even in 16 bits.
    case(normal, M=227, N=257, D=8),
    case(jumping_scores, M=5, N=270, D=64),
    case(normal, M=1, N=8191, D=64),
    case(normal, M=4099, N=130, D=24),
    case(normal, M=1024, N=1024, D=32),
    case(large_scores, M=500, N=2001, D=64),
    case(jumping_scores, M=777, N=3000, D=64, cpu=False),
]
BENCHMARK = case(normal, M=8192, N=8192, D=64)
BENCHMARK_TILE = {"M": 16}
VALUE_KINDS = {"large scores": far_scores, "jumping scores": jumping_scores}
