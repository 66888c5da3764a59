"""Scaled dot-product attention for one head."""

import math

import torch
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work


def reference(Q: torch.Tensor, K: torch.Tensor, V: torch.Tensor) -> Inputs:
    scores = Q.double() @ K.double().T / math.sqrt(Q.shape[1])
    return {"out": torch.softmax(scores, dim=1) @ V.double()}


def three_stages(Q: torch.Tensor, K: torch.Tensor, V: torch.Tensor, out: torch.Tensor) -> None:
    torch.matmul(torch.softmax(Q @ K.T / math.sqrt(Q.shape[1]), dim=1), V, out=out)


def fused(Q: torch.Tensor, K: torch.Tensor, V: torch.Tensor, out: torch.Tensor) -> None:
    # PyTorch's fused kernels need a batch axis and a head axis.
    out.copy_(functional.scaled_dot_product_attention(Q[None, None], K[None, None], V[None, None])[0, 0])


def fused_in_float16(Q: torch.Tensor, K: torch.Tensor, V: torch.Tensor, out: torch.Tensor) -> None:
    fused(Q.half(), K.half(), V.half(), out)


baseline = [three_stages, fused, fused_in_float16]


def work(Q: torch.Tensor, K: torch.Tensor, V: torch.Tensor) -> Work:
    (M, D), N = Q.shape, K.shape[0]
    return Work(flops=4 * M * N * D, bytes_read=Q.nbytes + K.nbytes + V.nbytes, bytes_written=Q.nbytes)


def check(Q: torch.Tensor, K: torch.Tensor, V: torch.Tensor) -> None:
    if not all(1 <= rows <= 512 for rows in (len(Q), len(K))):
        raise ValueError("Q, K and V must have between 1 and 512 rows.")
    if not 1 <= Q.shape[1] <= 64:
        raise ValueError(f"D must be between 1 and 64, but it is {Q.shape[1]}.")
    if not all(tensor.isfinite().all() for tensor in (Q, K, V)):
        raise ValueError("Q, K and V must be finite.")


def normal(draw: Draw, N: int, D: int) -> Inputs:
    return {"Q": draw.normal(N, D), "K": draw.normal(N, D), "V": draw.normal(N, D)}


def large_scores(draw: Draw, N: int, D: int) -> Inputs:
    """At D = 64, scores near 180 in the even rows and near -180 in the odd ones."""
    # Small integers, because TF32 holds them exactly: rounding a score of 180 would fail correct code.
    # The keys differ little, so that several share the weight of a row.
    Q = draw.integers(N, D, low=4, high=6).float()
    K = draw.integers(N, D, low=4, high=5).float()
    Q[1::2] *= -1
    return {"Q": Q, "K": K, "V": draw.normal(N, D)}


def spread_scores(draw: Draw, N: int, D: int) -> Inputs:
    """Large scores, but those of every third row lie so far apart that only its true maximum will do."""
    inputs = large_scores(draw, N, D)

    # Each of these queries sums to zero, and matches one key.
    matched = inputs["K"][draw.integers(N // 3, low=0, high=N - 1)]
    inputs["Q"][2::3] = 96 * (matched - matched.flip(1))
    return inputs


def level_scores(draw: Draw, N: int, D: int) -> Inputs:
    """Scores near 180 or -180 at any D. All keys are equal, so no rounding of a score changes the weights."""
    size = round((180 / D**0.5) ** 0.5)
    Q = draw.integers(N, D, low=size - 1, high=size + 1).float()
    Q[1::2] *= -1
    return {"Q": Q, "K": Q.new_full((N, D), size), "V": draw.normal(N, D)}


def far_scores(draw: Draw, N: int, D: int) -> Inputs:
    return (large_scores if D == 64 else level_scores)(draw, N, D)


CASES = [
    Case("N=1, D=8", normal, N=1, D=8),
    Case("N=7, D=8", normal, N=7, D=8),
    Case("N=16, D=16", normal, N=16, D=16),
    Case("N=33, D=32", normal, N=33, D=32),
    Case("N=40, D=64, large scores", spread_scores, N=40, D=64),
    Case("N=100, D=8", normal, N=100, D=8),
    Case("N=65, D=64", normal, N=65, D=64),
    Case("N=129, D=32", normal, N=129, D=32),
    Case("N=256, D=16", normal, N=256, D=16),
    Case("N=500, D=64", normal, N=500, D=64),
    Case("N=512, D=64, large scores", spread_scores, N=512, D=64),
]
BENCHMARK = Case("N=512, D=64", normal, N=512, D=64)
VALUE_KINDS = {"large scores": far_scores}
