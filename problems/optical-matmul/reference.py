"""A batched matrix product of operands that are rounded to the levels of an optical device."""

import math

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

TIE_MARGIN = 1e-3

Range = tuple[float, float]


def reference(
    a: Tensor, b: Tensor, a_lo: float, a_hi: float, b_lo: float, b_hi: float, lut_min: float, levels: int
) -> Inputs:
    return {
        "out": quantize(a.double(), a_lo, a_hi, levels, 0) @ quantize(b.double(), b_lo, b_hi, levels, lut_min)
    }


def baseline(
    a: Tensor,
    b: Tensor,
    a_lo: float,
    a_hi: float,
    b_lo: float,
    b_hi: float,
    lut_min: float,
    levels: int,
    out: Tensor,
) -> None:
    torch.bmm(quantize(a, a_lo, a_hi, levels, 0), quantize(b, b_lo, b_hi, levels, lut_min), out=out)


def quantize(x: Tensor, lo: float, hi: float, levels: int, lut_min: float) -> Tensor:
    return level_at(position(x, lo, hi, levels), lo, hi, levels, lut_min)


def position(x: Tensor, lo: float, hi: float, levels: int) -> Tensor:
    """How many steps above the lowest level each value lies."""
    return (x.clamp(lo, hi) - lo) / ((hi - lo) / (levels - 1))


def level_at(steps: Tensor, lo: float, hi: float, levels: int, lut_min: float) -> Tensor:
    z = lo + (hi - lo) / (levels - 1) * steps.round()
    return torch.where(z > 0, z.clamp(min=lut_min * hi), torch.where(z < 0, z.clamp(max=lut_min * lo), z))


def near_tie(steps: Tensor, margin: float) -> Tensor:
    return (steps - steps.floor() - 0.5).abs() < margin


def avoid_ties(x: Tensor, steps: Tensor, lo: float, hi: float, levels: int) -> Tensor:
    """Move the values that rounding errors could send to either level by a hundredth of a step, inward."""
    nudge = 0.01 * (hi - lo) / (levels - 1)
    clamped = x.clamp(lo, hi)
    moved = torch.where(clamped < (lo + hi) / 2, clamped + nudge, clamped - nudge)
    return torch.where(near_tie(steps, 2 * TIE_MARGIN), moved, x)


def has_unsafe_zero(lo: float, hi: float, levels: int) -> bool:
    """Whether float32 could miss a level at zero, or get the sign of one near it wrong."""
    step = (hi - lo) / (levels - 1)
    steps_to_zero = -lo / step
    is_exact = lo == 0 or (steps_to_zero.is_integer() and math.frexp(step)[0] == 0.5)
    return not is_exact and abs(steps_to_zero - round(steps_to_zero)) < TIE_MARGIN


def work(
    a: Tensor, b: Tensor, a_lo: float, a_hi: float, b_lo: float, b_hi: float, lut_min: float, levels: int
) -> Work:
    (B, M, K), N = a.shape, b.shape[2]
    return Work(flops=2 * B * M * N * K, bytes_read=a.nbytes + b.nbytes, bytes_written=4 * B * M * N)


def check(
    a: Tensor, b: Tensor, a_lo: float, a_hi: float, b_lo: float, b_hi: float, lut_min: float, levels: int
) -> None:
    if not (1 <= len(a) <= 16 and all(1 <= size <= 2048 for size in (*a.shape[1:], b.shape[2]))):
        raise ValueError("B must be between 1 and 16, and M, N and K between 1 and 2048.")
    if not (2 <= levels <= 256 and 0 <= lut_min <= 1):
        raise ValueError("levels must be between 2 and 256, and lut_min between 0 and 1.")

    for name, x, lo, hi in (("a", a, a_lo, a_hi), ("b", b, b_lo, b_hi)):
        if not (-4 <= lo <= 0 and 0.1 <= hi <= 4):
            raise ValueError(f"{name}_lo must be between -4 and 0, and {name}_hi between 0.1 and 4.")
        if not x.isfinite().all():
            raise ValueError(f"{name} must be finite.")

        ties = near_tie(position(x.double(), lo, hi, levels), TIE_MARGIN).nonzero()
        if len(ties):
            raise ValueError(
                f"{name}{ties[0].tolist()} is too near to a tie between two levels. Move it a little."
            )

    if has_unsafe_zero(b_lo, b_hi, levels):
        raise ValueError(
            "A level of b near zero must be exactly zero, with b_lo = 0 or a power of two as the step."
        )


def normal(
    draw: Draw, shape: tuple[int, int, int, int], a: Range, b: Range, lut_min: float, levels: int
) -> Inputs:
    B, M, N, K = shape
    inputs = {"lut_min": lut_min, "levels": levels}
    for name, sizes, (lo, hi) in (("a", (B, M, K), a), ("b", (B, K, N), b)):
        # Centred on zero, so that the outputs have no large mean for an error to hide behind.
        x = 0.4 * (hi - lo) * draw.normal(*sizes)
        inputs[name] = avoid_ties(x, position(x, lo, hi, levels), lo, hi, levels)
        inputs[f"{name}_lo"], inputs[f"{name}_hi"] = lo, hi
    return inputs


def case(B: int, M: int, N: int, K: int, levels: int, **settings) -> Case:
    return Case(
        f"B={B}, M={M}, N={N}, K={K}, {levels} levels", normal, shape=(B, M, N, K), levels=levels, **settings
    )


CASES = [
    case(B=1, M=1, N=1, K=1, levels=256, a=(-1.0, 1.0), b=(-1.0, 1.0), lut_min=0.0),
    case(B=3, M=5, N=7, K=3, levels=2, a=(-0.5, 1.0), b=(-2.0, 0.7), lut_min=0.0),
    case(B=2, M=9, N=13, K=37, levels=4, a=(-1.0, 1.2), b=(-0.8, 1.3), lut_min=0.5),
    case(B=2, M=17, N=11, K=64, levels=9, a=(0.0, 1.7), b=(-1.0, 3.0), lut_min=0.7),
    case(B=2, M=131, N=261, K=135, levels=16, a=(-2.1, 1.9), b=(-0.6, 0.5), lut_min=0.3),
    case(B=5, M=257, N=129, K=1001, levels=4, a=(-1.0, 1.2), b=(-1.4, 1.3), lut_min=0.5, cpu=False),
    case(B=2, M=2048, N=515, K=64, levels=256, a=(0.0, 1.0), b=(-4.0, 4.0), lut_min=0.1, cpu=False),
]
BENCHMARK = case(B=16, M=1024, N=1024, K=1024, levels=16, a=(-2.0, 2.0), b=(-1.0, 1.0), lut_min=0.1)
