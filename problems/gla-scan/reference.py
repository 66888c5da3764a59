"""The forward pass of gated linear attention, with one gate for each head and step."""

import math

import torch
from torch import Tensor, bfloat16, float16, float32
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work

EPSILON = 1e-4
CHUNK = 128


def reference(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor) -> Inputs:
    return {"out": scan(q.double(), k.double(), v.double(), lambdas.double())}


def baseline(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor, out: Tensor) -> None:
    out.copy_(scan(q.float(), k.float(), v.float(), lambdas))


def scan(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor) -> Tensor:
    """The recurrence, a chunk at a time. Gates are multiplied as logarithms, and never divided by."""
    B, H, L, D = q.shape
    log_gates = lambdas.clamp(EPSILON, 1 - EPSILON).log()[..., None]

    # With a column of ones after the values, the state's last column is the normaliser.
    v = functional.pad(v, (0, 1), value=1.0)
    state = q.new_zeros(B, H, D, D + 1)

    outputs = []
    for start in range(0, L, CHUNK):
        steps = slice(start, start + CHUNK)
        queries, keys, values = q[:, :, steps], k[:, :, steps], v[:, :, steps]
        log_decay = log_gates[:, :, steps].cumsum(dim=2)
        log_total = log_decay[:, :, -1:]

        weights = (queries @ keys.mT) * (log_decay - log_decay.mT).exp().tril()
        sums = weights @ values + log_decay.exp() * (queries @ state)
        outputs.append(sums[..., :D] / (sums[..., D:] + EPSILON))

        state = log_total.exp() * state + (keys * (log_total - log_decay).exp()).mT @ values

    return torch.cat(outputs, dim=2)


def work(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor) -> Work:
    # For each step and element of the state, one multiply-add to update it and one to read it.
    return Work(
        flops=4 * q.numel() * q.shape[-1],
        bytes_read=q.nbytes + k.nbytes + v.nbytes + lambdas.nbytes,
        bytes_written=v.nbytes,
    )


def check(q: Tensor, k: Tensor, v: Tensor, lambdas: Tensor) -> None:
    B, H, L, D = q.shape
    if D not in (16, 32, 64):
        raise ValueError(f"D must be 16, 32 or 64, but it is {D}.")
    if not (1 <= L <= 4096 and 1 <= B * H <= 64):
        raise ValueError("L must be between 1 and 4096, and B times H between 1 and 64.")
    if not all(tensor.isfinite().all() for tensor in (q, k, v, lambdas)):
        raise ValueError("q, k, v and lambdas must be finite.")
    if (q <= 0).any() or (k <= 0).any():
        raise ValueError("Every element of q and k must be positive, or the denominator could be zero.")


def ordinary(draw: Draw, shape: tuple[int, int, int, int], dtype: torch.dtype) -> Inputs:
    return {
        "q": positive(draw.normal(*shape)).to(dtype),
        "k": positive(draw.normal(*shape)).to(dtype),
        "v": draw.normal(*shape).to(dtype),
        "lambdas": draw.normal(*shape[:3]).sigmoid(),
    }


def positive(values: Tensor) -> Tensor:
    return functional.elu(values) + 1


def slow_gates(draw: Draw, shape: tuple[int, int, int, int], dtype: torch.dtype) -> Inputs:
    return {**ordinary(draw, shape, dtype), "lambdas": (draw.normal(*shape[:3]) + 5).sigmoid()}


def clamped_gates(draw: Draw, shape: tuple[int, int, int, int], dtype: torch.dtype) -> Inputs:
    # The closed run holds a whole chunk of 16 however chunks are aligned, and its product underflows.
    lambdas = draw.uniform(*shape[:3], low=-0.5, high=1.5)
    lambdas[..., 4:20] = 1.5
    lambdas[..., 24:56] = -0.5
    return {**ordinary(draw, shape, dtype), "lambdas": lambdas}


def tiny_queries(draw: Draw, shape: tuple[int, int, int, int], dtype: torch.dtype) -> Inputs:
    return {**ordinary(draw, shape, dtype), "q": (positive(draw.normal(*shape)) * 1e-6).to(dtype)}


def long_memory(draw: Draw, shape: tuple[int, int, int, int], dtype: torch.dtype) -> Inputs:
    # Only the first step counts, and tiny queries keep the denominator from cancelling its decay. So the
    # output shows the upper bound of the clamp, raised to the power of the step.
    q = draw.integers(*shape, low=1, high=2) * 2.0**-20
    k = draw.integers(*shape, low=1, high=2) * 2.0**-30
    k[..., 0, :] = 1
    v = draw.integers(*shape, low=-128, high=128)
    return {
        "q": q.to(dtype),
        "k": k.to(dtype),
        "v": v.to(dtype),
        "lambdas": draw.uniform(*shape[:3], low=1, high=1.5),
    }


def short_memory(draw: Draw, shape: tuple[int, int, int, int], dtype: torch.dtype) -> Inputs:
    # Every other key is about as small as the lower bound of the clamp, so the step before weighs as much.
    inputs = {**ordinary(draw, shape, dtype), "lambdas": draw.uniform(*shape[:3], low=-0.5, high=0)}
    inputs["k"][..., 1::2, :] *= 2.0**-13
    return inputs


def every_kind(draw: Draw, shape: tuple[int, int, int, int], dtype: torch.dtype) -> Inputs:
    """Each head is of one kind, and all kinds are there if there are heads enough."""
    makers = [ordinary, slow_gates, clamped_gates]
    if dtype != float16:
        makers += [tiny_queries, long_memory, short_memory]

    B, H, L, D = shape
    kinds = [make(draw, (1, math.ceil(B * H / len(makers)), L, D), dtype) for make in makers]
    heads = {name: torch.cat([kind[name][0] for kind in kinds]) for name in kinds[0]}

    order = draw.uniform(len(heads["q"])).argsort()[: B * H].view(B, H)
    return {name: values[order] for name, values in heads.items()}


def case(make, B: int, H: int, L: int, D: int, dtype: torch.dtype, cpu: bool = True) -> Case:
    name = f"B={B}, H={H}, L={L}, D={D}, {str(dtype).removeprefix('torch.')}"
    if make is not ordinary:
        name += f", {make.__name__.replace('_', ' ')}"
    return Case(name, make, shape=(B, H, L, D), dtype=dtype, cpu=cpu)


CASES = [
    case(ordinary, B=1, H=2, L=1, D=16, dtype=bfloat16),
    case(tiny_queries, B=1, H=1, L=12, D=16, dtype=float32),
    case(short_memory, B=1, H=1, L=8, D=16, dtype=float32),
    case(long_memory, B=1, H=1, L=150, D=16, dtype=float32),
    case(ordinary, B=2, H=3, L=5, D=16, dtype=float16),
    case(ordinary, B=1, H=2, L=3, D=64, dtype=float16),
    case(clamped_gates, B=1, H=1, L=60, D=16, dtype=float32),
    case(ordinary, B=1, H=1, L=63, D=32, dtype=float16),
    case(slow_gates, B=1, H=1, L=140, D=16, dtype=float32),
    case(slow_gates, B=1, H=1, L=65, D=64, dtype=bfloat16),
    case(ordinary, B=2, H=2, L=256, D=32, dtype=bfloat16),
    case(clamped_gates, B=3, H=2, L=300, D=32, dtype=float32),
    case(slow_gates, B=1, H=2, L=2100, D=64, dtype=float32),
    case(slow_gates, B=1, H=4, L=2049, D=64, dtype=float16, cpu=False),
]
BENCHMARK = case(slow_gates, B=4, H=16, L=4096, D=64, dtype=bfloat16)
VALUE_KINDS = {"heads of every kind": every_kind}
