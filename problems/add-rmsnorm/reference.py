"""An addition to the residual stream, and the RMSNorm of the sum."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor, residual: Tensor, gamma: Tensor, eps: float) -> Inputs:
    total = x.double() + residual
    out = total / (total.square().mean(dim=1, keepdim=True) + eps).sqrt() * gamma
    return {"residual": total, "out": out}


def baseline(x: Tensor, residual: Tensor, gamma: Tensor, out: Tensor, eps: float) -> None:
    out.copy_(torch.nn.functional.rms_norm(residual.add_(x), gamma.shape, gamma, eps))


def work(x: Tensor, residual: Tensor, gamma: Tensor, eps: float) -> Work:
    return Work(flops=5 * x.numel(), bytes_read=2 * x.nbytes + gamma.nbytes, bytes_written=2 * x.nbytes)


def check(x: Tensor, residual: Tensor, gamma: Tensor, eps: float) -> None:
    if not all(1 <= size <= 8192 for size in x.shape):
        raise ValueError("M and N must be between 1 and 8192.")
    if not 1e-6 <= eps <= 1:
        raise ValueError(f"eps must be between 1e-6 and 1, but it is {eps}.")
    if not ((x.float() + residual).square().sum(dim=1).isfinite().all() and gamma.isfinite().all()):
        raise ValueError("gamma and each row's sum of squares must be finite.")


def normal(draw: Draw, M: int, N: int, eps: float) -> Inputs:
    x, residual = draw.normal(M, N).bfloat16(), draw.normal(M, N).bfloat16()
    return {"x": x, "residual": residual, "gamma": draw.normal(N).bfloat16(), "eps": eps}


def uneven(draw: Draw, M: int, N: int, eps: float) -> Inputs:
    """Rows with outliers, rows whose mean square is near eps, rows that cancel and ordinary ones, in turn."""
    inputs = normal(draw, M, N, eps)
    x, residual = inputs["x"], inputs["residual"]
    residual[0::4, ::97] *= 2000
    x[1::4] *= eps**0.5
    residual[1::4] *= eps**0.5
    residual[2::4] = -x[2::4]
    return inputs


CASES = [
    Case("M=1, N=1", normal, M=1, N=1, eps=1e-5),
    Case("M=9, N=200, uneven rows", uneven, M=9, N=200, eps=1e-6),
    Case("M=2201, N=33", normal, M=2201, N=33, eps=1e-2),
    Case("M=5, N=1025, uneven rows", uneven, M=5, N=1025, eps=1e-5),
    Case("M=4, N=8192", normal, M=4, N=8192, eps=1e-5),
]
BENCHMARK = [
    Case("M=64, N=4096", normal, M=64, N=4096, eps=1e-6),
    Case("M=8192, N=4096", normal, M=8192, N=4096, eps=1e-6),
]
VALUE_KINDS = {"uneven rows": uneven}
