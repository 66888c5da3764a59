"""The gradient of a softmax's input, from its output and the output's gradient."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(y: Tensor, dy: Tensor) -> Inputs:
    mean = y.double().mul_(dy).sum(dim=1, keepdim=True)
    return {"dx": dy.double().sub_(mean).mul_(y)}


def baseline(y: Tensor, dy: Tensor, dx: Tensor) -> None:
    """The operator that autograd calls."""
    torch.ops.aten._softmax_backward_data.out(dy, y, 1, y.dtype, grad_input=dx)


def work(y: Tensor, dy: Tensor) -> Work:
    return Work(flops=4 * y.numel(), bytes_read=y.nbytes + dy.nbytes, bytes_written=y.nbytes)


def check(y: Tensor, dy: Tensor) -> None:
    M, N = y.shape
    if not (1 <= M <= 32768 and 2 <= N <= 4096):
        raise ValueError("M must be between 1 and 32768, and N between 2 and 4096.")
    if not ((y >= 0).all() and ((y.sum(dim=1) - 1).abs() <= 1e-3).all()):
        raise ValueError("Each row of y must be a softmax: no negative weights, and a sum of 1.")
    if not dy.isfinite().all():
        raise ValueError("dy must be finite.")


def normal(draw: Draw, M: int, N: int) -> Inputs:
    return {"y": draw.normal(M, N).softmax(dim=1), "dy": draw.normal(M, N)}


def peaked(draw: Draw, M: int, N: int) -> Inputs:
    return {"y": (6 * draw.normal(M, N)).softmax(dim=1), "dy": draw.normal(M, N)}


CASES = [
    Case("M=1, N=2", normal, M=1, N=2),
    Case("M=9, N=100, peaked rows", peaked, M=9, N=100),
    Case("M=4099, N=65", normal, M=4099, N=65),
    Case("M=5, N=1025", normal, M=5, N=1025),
    Case("M=7, N=4096, peaked rows", peaked, M=7, N=4096),
    # A long row that ends within a chunk.
    Case("M=3, N=4080", normal, M=3, N=4080),
]
BENCHMARK = [Case("M=32768, N=256", normal, M=32768, N=256), Case("M=8192, N=4096", normal, M=8192, N=4096)]
BENCHMARK_TILE = {"M": 16}
VALUE_KINDS = {"peaked rows": peaked}
