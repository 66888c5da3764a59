"""Each row shifted and scaled to a mean of 0 and a variance of 1."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor, gamma: Tensor, beta: Tensor, eps: float) -> Inputs:
    centred = x - x.double().mean(dim=1, keepdim=True)
    return {"out": centred / (centred.square().mean(dim=1, keepdim=True) + eps).sqrt() * gamma + beta}


def baseline(x: Tensor, gamma: Tensor, beta: Tensor, out: Tensor, eps: float) -> None:
    out.copy_(torch.nn.functional.layer_norm(x, gamma.shape, gamma, beta, eps))


def work(x: Tensor, gamma: Tensor, beta: Tensor, eps: float) -> Work:
    return Work(flops=7 * x.numel(), bytes_read=x.nbytes + 2 * gamma.nbytes, bytes_written=x.nbytes)


def check(x: Tensor, gamma: Tensor, beta: Tensor, eps: float) -> None:
    if not (1 <= len(x) <= 16384 and 1 <= len(gamma) <= 8192):
        raise ValueError("M must be between 1 and 16384, and N between 1 and 8192.")
    if not 1e-6 <= eps <= 1:
        raise ValueError(f"eps must be between 1e-6 and 1, but it is {eps}.")
    if not all(tensor.isfinite().all() for tensor in (x.square().sum(dim=1), gamma, beta)):
        raise ValueError("gamma, beta and each row's sum of squares must be finite.")


def normal(draw: Draw, M: int, N: int, eps: float) -> Inputs:
    return {"x": draw.normal(M, N), "gamma": draw.normal(N), "beta": draw.normal(N), "eps": eps}


def uneven(draw: Draw, M: int, N: int, eps: float) -> Inputs:
    """Each row has a mean of its own. Some have a variance near eps, and some are all zeros."""
    x = draw.normal(M, N) + draw.uniform(M, 1, low=-2, high=2)
    x[1::4] *= eps**0.5
    x[2::4] = 0
    return {"x": x, "gamma": draw.normal(N), "beta": draw.normal(N), "eps": eps}


CASES = [
    Case("M=1, N=1", normal, M=1, N=1, eps=1e-5),
    Case("M=9, N=100, uneven rows", uneven, M=9, N=100, eps=1e-6),
    Case("M=4099, N=65", normal, M=4099, N=65, eps=1e-2),
    Case("M=5, N=1025, uneven rows", uneven, M=5, N=1025, eps=1e-5),
    Case("M=3, N=8192", normal, M=3, N=8192, eps=1e-5),
    # A long row that ends within a chunk.
    Case("M=2, N=8176", normal, M=2, N=8176, eps=1e-5),
]
BENCHMARK = [
    Case("M=16384, N=768", normal, M=16384, N=768, eps=1e-5),
    Case("M=8192, N=4096", normal, M=8192, N=4096, eps=1e-5),
]
BENCHMARK_TILE = {"M": 16}
VALUE_KINDS = {"uneven rows": uneven}
