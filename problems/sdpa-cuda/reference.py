"""Scaled dot-product attention for one head, with as many queries as keys."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work


def reference(Q: Tensor, K: Tensor, V: Tensor) -> Inputs:
    scores = Q.double() @ K.double().T / math.sqrt(Q.shape[1])
    return {"output": torch.softmax(scores, dim=1) @ V.double()}


def three_stages(Q: Tensor, K: Tensor, V: Tensor, output: Tensor) -> None:
    torch.matmul(torch.softmax(Q @ K.T / math.sqrt(Q.shape[1]), dim=1), V, out=output)


def fused(Q: Tensor, K: Tensor, V: Tensor, output: Tensor) -> None:
    # PyTorch's fused kernels need a batch axis and a head axis.
    output.copy_(functional.scaled_dot_product_attention(Q[None, None], K[None, None], V[None, None])[0, 0])


baseline = [three_stages, fused]


def work(Q: Tensor, K: Tensor, V: Tensor) -> Work:
    N, D = Q.shape
    return Work(flops=4 * N * N * D, bytes_read=Q.nbytes + K.nbytes + V.nbytes, bytes_written=Q.nbytes)


def check(Q: Tensor, K: Tensor, V: Tensor) -> None:
    N, D = Q.shape
    if not 1 <= N <= 4096:
        raise ValueError(f"N must be between 1 and 4096, but it is {N}.")
    if not 1 <= D <= 128:
        raise ValueError(f"D must be between 1 and 128, but it is {D}.")
    if not all(tensor.isfinite().all() for tensor in (Q, K, V)):
        raise ValueError("Q, K and V must be finite.")


def normal(draw: Draw, N: int, D: int) -> Inputs:
    return {"Q": draw.normal(N, D), "K": draw.normal(N, D), "V": draw.normal(N, D)}


def large_scores(draw: Draw, N: int, D: int) -> Inputs:
    """At D = 64, scores near 180 in the even rows and near -180 in the odd ones."""
    # Integers keep the dot products exact, whatever the order of the sum.
    Q = draw.integers(N, D, low=4, high=6).float()
    K = draw.integers(N, D, low=4, high=5).float()
    Q[1::2] *= -1
    return {"Q": Q, "K": K, "V": draw.normal(N, D)}


def one_dominant_key(draw: Draw, N: int, D: int) -> Inputs:
    """At D = 64, the last key scores about 200 above the rest, so a maximum that misses it overflows."""
    Q = draw.integers(N, D, low=4, high=6).float()
    K = draw.integers(N, D, low=-1, high=1).float()
    K[-1] += 5
    return {"Q": Q, "K": K, "V": draw.normal(N, D)}


def beyond_float16(draw: Draw, N: int, D: int) -> Inputs:
    """Ordinary scores, from queries too large for float16 and keys too small."""
    inputs = normal(draw, N, D)
    return {**inputs, "Q": inputs["Q"] * 2.0**30, "K": inputs["K"] * 2.0**-30}


CASES = [
    Case("N=1, D=1", normal, N=1, D=1),
    Case("N=7, D=8", normal, N=7, D=8),
    Case("N=32, D=32", normal, N=32, D=32),
    Case("N=33, D=5", normal, N=33, D=5),
    Case("N=5, D=100", normal, N=5, D=100),
    Case("N=40, D=64, large scores", large_scores, N=40, D=64),
    Case("N=77, D=64, one dominant key", one_dominant_key, N=77, D=64),
    Case("N=21, D=24, beyond float16", beyond_float16, N=21, D=24),
    Case("N=100, D=33", normal, N=100, D=33),
    Case("N=129, D=128", normal, N=129, D=128),
    Case("N=288, D=32", normal, N=288, D=32),
    # More keys than a block can have threads.
    Case("N=1031, D=25", normal, N=1031, D=25),
    Case("N=1031, D=80", normal, N=1031, D=80, cpu=False),
    Case("N=4096, D=16", normal, N=4096, D=16, cpu=False),
]
BENCHMARK = Case("N=2048, D=64", normal, N=2048, D=64)
VALUE_KINDS = {
    "large scores": large_scores,
    "one dominant key": one_dominant_key,
    "values beyond float16": beyond_float16,
}
