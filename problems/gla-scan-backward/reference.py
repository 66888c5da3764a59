"""The gradients of gated linear attention, by automatic differentiation of the forward pass."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work

EPSILON = 1e-4
CHUNK = 64

Shape = tuple[int, int, int, int]


def reference(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor, dy: Tensor) -> Inputs:
    dq, dk, dv, dlambdas = gradients(q.double(), k.double(), v.double(), lambdas.double(), dy.double())
    return {"dq": dq, "dk": dk, "dv": dv, "dlambdas": dlambdas}


def baseline(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor, dy: Tensor, *outputs: Tensor) -> None:
    for output, gradient in zip(outputs, gradients(q, k, v, lambdas, dy), strict=True):
        output.copy_(gradient)


@torch.enable_grad()
def gradients(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
    leaves = [tensor.detach().requires_grad_() for tensor in (q, k, v, lambdas)]

    # On this thread, so that a CUDA graph sees the backward pass as it sees the forward one.
    with torch.autograd.set_multithreading_enabled(False):
        return torch.autograd.grad(scan(*leaves), leaves, dy)


def scan(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor) -> Tensor:
    """The recurrence, a chunk at a time."""
    B, H, _, D = q.shape
    log_gates = lambdas.clamp(EPSILON, 1 - EPSILON).log()[..., None]

    # With a column of ones after the values, the state's last column is the normaliser.
    v = functional.pad(v, (0, 1), value=1.0)
    state = q.new_zeros(B, H, D, D + 1)

    outputs = []
    chunks = (tensor.split(CHUNK, dim=2) for tensor in (q, k, v, log_gates))
    for queries, keys, values, logs in zip(*chunks, strict=True):
        log_decay = logs.cumsum(dim=2)
        log_total = log_decay[:, :, -1:]

        # The inner tril keeps exp finite above the diagonal. An infinity there would make the gradient NaN.
        weights = (queries @ keys.mT) * (log_decay - log_decay.mT).tril().exp().tril()
        sums = weights @ values + log_decay.exp() * (queries @ state)
        outputs.append(sums[..., :D] / (sums[..., D:] + EPSILON))

        state = log_total.exp() * state + (keys * (log_total - log_decay).exp()).mT @ values

    return torch.cat(outputs, dim=2)


def work(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor, dy: Tensor) -> Work:
    # For each step and element of the state, a multiply-add for T, for R and for each of the four gradients.
    return Work(
        flops=12 * q.numel() * q.shape[-1],
        bytes_read=4 * q.nbytes + lambdas.nbytes,
        bytes_written=3 * q.nbytes + lambdas.nbytes,
    )


def check(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor, dy: Tensor) -> None:
    B, H, L, D = q.shape
    if D not in (16, 32, 64):
        raise ValueError(f"D must be 16, 32 or 64, but it is {D}.")
    if not (1 <= L <= 2048 and 1 <= B * H <= 64):
        raise ValueError("L must be between 1 and 2048, and B times H between 1 and 64.")
    if not all(tensor.isfinite().all() for tensor in (q, k, v, lambdas, dy)):
        raise ValueError("q, k, v, lambdas and dy must be finite.")
    if (q <= 0).any() or (k <= 0).any():
        raise ValueError("Every element of q and k must be positive, or the denominator could be zero.")
    if any(((lambdas - bound).abs() < 1e-6).any() for bound in (EPSILON, 1 - EPSILON)):
        raise ValueError("No gate may lie at a bound of the clamp, where its gradient is undefined.")


def ordinary(draw: Draw, shape: Shape) -> Inputs:
    return {
        "q": positive(draw.normal(*shape)),
        "k": positive(draw.normal(*shape)),
        "v": draw.normal(*shape),
        "lambdas": gates(draw.normal(*shape[:3])),
        "dy": draw.normal(*shape),
    }


def positive(values: Tensor) -> Tensor:
    return functional.elu(values) + 1


def gates(logits: Tensor) -> Tensor:
    return logits.sigmoid().clamp(0.05, 0.999)


def slow_gates(draw: Draw, shape: Shape) -> Inputs:
    return {**ordinary(draw, shape), "lambdas": gates(draw.normal(*shape[:3]) + 5)}


def clamped_gates(draw: Draw, shape: Shape) -> Inputs:
    wild = draw.uniform(*shape[:3], low=-0.5, high=1.5)
    lambdas = torch.where((wild <= 0) | (wild >= 1), wild, gates(draw.normal(*shape[:3])))

    # The product of the closed run underflows in float32.
    lambdas[..., 4:12] = 1.5
    lambdas[..., 16:30] = -0.5
    lambdas[..., 1:2] = 1
    lambdas[..., 33:34] = 0
    return {**ordinary(draw, shape), "lambdas": lambdas}


def tiny_queries(draw: Draw, shape: Shape) -> Inputs:
    inputs = ordinary(draw, shape)
    return {**inputs, "q": inputs["q"] * 1e-6, "dy": inputs["dy"] * 1e-5}


def every_kind(draw: Draw, shape: Shape) -> Inputs:
    """Each head is of one kind, and all kinds are there if there are heads enough."""
    makers = [ordinary, slow_gates, clamped_gates, tiny_queries]
    B, H, L, D = shape
    kinds = [make(draw, (1, math.ceil(B * H / len(makers)), L, D)) for make in makers]
    heads = {name: torch.cat([kind[name][0] for kind in kinds]) for name in kinds[0]}

    order = draw.uniform(len(heads["q"])).argsort()[: B * H].view(B, H)
    return {name: values[order] for name, values in heads.items()}


def case(make, B: int, H: int, L: int, D: int, cpu: bool = True) -> Case:
    name = f"B={B}, H={H}, L={L}, D={D}"
    if make is not ordinary:
        name += f", {make.__name__.replace('_', ' ')}"
    return Case(name, make, shape=(B, H, L, D), cpu=cpu)


CASES = [
    case(ordinary, B=1, H=2, L=1, D=16),
    case(tiny_queries, B=1, H=1, L=7, D=16),
    case(ordinary, B=2, H=3, L=3, D=16),
    case(clamped_gates, B=1, H=1, L=45, D=16),
    case(slow_gates, B=1, H=2, L=67, D=16),
    case(ordinary, B=1, H=1, L=64, D=64),
    case(slow_gates, B=1, H=1, L=33, D=64, cpu=False),
    case(ordinary, B=2, H=2, L=256, D=64, cpu=False),
    case(clamped_gates, B=3, H=2, L=300, D=32),
    case(slow_gates, B=2, H=3, L=1000, D=64, cpu=False),
]
BENCHMARK = case(slow_gates, B=4, H=16, L=2048, D=64)
VALUE_KINDS = {"heads of every kind": every_kind}
