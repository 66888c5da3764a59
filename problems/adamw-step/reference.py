"""One step of the AdamW optimiser."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(
    p: Tensor,
    grad: Tensor,
    m: Tensor,
    v: Tensor,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    decay: float,
    step: int,
) -> Inputs:
    m = m.double().mul_(beta1).add_(grad, alpha=1 - beta1)
    v = v.double().mul_(beta2).add_(grad.double().square_(), alpha=1 - beta2)

    direction = (m / (1 - beta1**step)).div_((v / (1 - beta2**step)).sqrt_().add_(eps))
    return {"p": p.double().mul_(1 - lr * decay).sub_(direction, alpha=lr), "m": m, "v": v}


def baseline(
    p: Tensor,
    grad: Tensor,
    m: Tensor,
    v: Tensor,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    decay: float,
    step: int,
) -> None:
    """The operator that torch.optim.AdamW(fused=True) calls."""
    tensors = [p], [grad], [m], [v], [], [p.new_full((), step)]
    torch._fused_adamw_(
        *tensors, lr=lr, beta1=beta1, beta2=beta2, weight_decay=decay, eps=eps, amsgrad=False, maximize=False
    )


def work(p: Tensor, *_: object) -> Work:
    return Work(flops=14 * len(p), bytes_read=4 * p.nbytes, bytes_written=3 * p.nbytes)


def check(
    p: Tensor,
    grad: Tensor,
    m: Tensor,
    v: Tensor,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    decay: float,
    step: int,
) -> None:
    if not (1 <= len(p) <= 2**24 and 1 <= step <= 10**6):
        raise ValueError(f"N must be between 1 and {2**24}, and step between 1 and {10**6}.")
    if not (0 <= beta1 <= 0.999 and 0 <= beta2 <= 0.999):
        raise ValueError("beta1 and beta2 must be between 0 and 0.999.")
    if not (0 <= lr <= 1 and 0 <= decay <= 1 and 1e-8 <= eps <= 1):
        raise ValueError("lr and decay must be between 0 and 1, and eps between 1e-8 and 1.")
    if not all(tensor.isfinite().all() for tensor in (p, grad.square(), m, v)) or (v < 0).any():
        raise ValueError("p, m, v and the squares of grad must be finite, and v must not be negative.")


USUAL = {"lr": 1e-3, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "decay": 0.1}
OTHER = {"lr": 1e-2, "beta1": 0.8, "beta2": 0.95, "eps": 1e-6, "decay": 0.3}


def normal(draw: Draw, N: int, **settings: float) -> Inputs:
    """The moments are about as large as they would be at that step."""
    m = 0.3 * draw.normal(N) * (1 - settings["beta1"] ** settings["step"])
    v = draw.uniform(N, low=0.5, high=1.5) * (1 - settings["beta2"] ** settings["step"])
    return {"p": 0.1 * draw.normal(N), "grad": draw.normal(N), "m": m, "v": v, **settings}


def small_gradients(draw: Draw, N: int, **settings: float) -> Inputs:
    """Some weights have no history, some have no gradient, and some have neither."""
    inputs = normal(draw, N, **settings)
    sizes = 10 ** draw.uniform(N, low=-9, high=0)
    inputs["grad"].mul_(sizes)[1::5] = 0
    inputs["m"].mul_(sizes)[1::3] = 0
    inputs["v"].mul_(sizes.square())[1::3] = 0
    return inputs


CASES = [
    Case("N=1, step 3", normal, N=1, step=3, **USUAL),
    Case("N=100, step 1, small gradients", small_gradients, N=100, step=1, **USUAL),
    Case("N=1025, step 7, small gradients", small_gradients, N=1025, step=7, **OTHER),
    Case("N=257, step 2, betas of 0", normal, N=257, step=2, **OTHER | {"beta1": 0.0, "beta2": 0.0}),
    Case("N=4096, step 1000", normal, N=4096, step=1000, **USUAL),
    Case("N=70001, step 1000000", normal, N=70001, step=10**6, **OTHER),
]
BENCHMARK = Case("N=16777216, step 100", normal, N=2**24, step=100, **USUAL)
VALUE_KINDS = {"small gradients": small_gradients}
