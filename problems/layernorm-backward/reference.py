"""The gradients of LayerNorm's input, scale and shift."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor, gamma: Tensor, dy: Tensor, eps: float) -> Inputs:
    """In place, since each float64 matrix of the benchmark takes 268 MB."""
    x_hat = x.double()
    x_hat -= x_hat.mean(dim=1, keepdim=True)
    r = (x_hat.square().mean(dim=1, keepdim=True) + eps).rsqrt()
    x_hat *= r

    dgamma, dbeta = (x_hat * dy).sum(dim=0), dy.double().sum(dim=0)
    through_variance = (x_hat * dy).mul_(gamma).mean(dim=1, keepdim=True)

    g = dy.double().mul_(gamma)
    dx = g.sub_(g.mean(dim=1, keepdim=True)).sub_(x_hat.mul_(through_variance)).mul_(r)
    return {"dx": dx, "dgamma": dgamma, "dbeta": dbeta}


def baseline(
    x: Tensor, gamma: Tensor, dy: Tensor, dx: Tensor, dgamma: Tensor, dbeta: Tensor, eps: float
) -> None:
    """The operator that autograd calls. It takes only the shape of beta, so gamma stands in for that."""
    variance, mean = torch.var_mean(x, dim=1, correction=0, keepdim=True)
    gradients = torch.ops.aten.native_layer_norm_backward(
        dy, x, gamma.shape, mean, (variance + eps).rsqrt(), gamma, gamma, [True, True, True]
    )
    for output, gradient in zip((dx, dgamma, dbeta), gradients, strict=True):
        output.copy_(gradient)


def work(x: Tensor, gamma: Tensor, dy: Tensor, eps: float) -> Work:
    return Work(
        flops=15 * x.numel(),
        bytes_read=2 * x.nbytes + gamma.nbytes,
        bytes_written=x.nbytes + 2 * gamma.nbytes,
    )


def check(x: Tensor, gamma: Tensor, dy: Tensor, eps: float) -> None:
    if not (1 <= len(x) <= 16384 and 3 <= len(gamma) <= 4096):
        raise ValueError("M must be between 1 and 16384, and N between 3 and 4096.")
    if not 1e-6 <= eps <= 1:
        raise ValueError(f"eps must be between 1e-6 and 1, but it is {eps}.")
    if not all(tensor.isfinite().all() for tensor in (x.square().sum(dim=1), gamma, dy)):
        raise ValueError("gamma, dy and each row's sum of squares must be finite.")


def normal(draw: Draw, M: int, N: int, eps: float) -> Inputs:
    return {"x": draw.normal(M, N), "gamma": draw.normal(N), "dy": draw.normal(M, N), "eps": eps}


def uneven(draw: Draw, M: int, N: int, eps: float) -> Inputs:
    """Each row has a mean of its own. Some have a variance near eps, and some are all zeros."""
    inputs = normal(draw, M, N, eps)
    x = inputs["x"].add_(draw.uniform(M, 1, low=-2, high=2))
    x[1::4] *= eps**0.5
    x[2::4] = 0
    return inputs


CASES = [
    Case("M=1, N=100", normal, M=1, N=100, eps=1e-5),
    Case("M=35, N=100, uneven rows", uneven, M=35, N=100, eps=1e-6),
    Case("M=1061, N=65", normal, M=1061, N=65, eps=1e-2),
    Case("M=5, N=1025, uneven rows", uneven, M=5, N=1025, eps=1e-5),
    Case("M=3, N=4096", normal, M=3, N=4096, eps=1e-5),
    Case("M=4099, N=1025", normal, M=4099, N=1025, eps=1e-5, cpu=False),
]
BENCHMARK = [
    Case("M=16384, N=768", normal, M=16384, N=768, eps=1e-5),
    Case("M=8192, N=4096", normal, M=8192, N=4096, eps=1e-5),
]
VALUE_KINDS = {"uneven rows": uneven}
