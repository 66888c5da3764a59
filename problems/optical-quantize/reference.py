"""Rounding to the evenly spaced levels of an optical device."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

TIE_MARGIN = 1e-3
WORD = 0xFFFFFFFF
MAX_SEED = 2**30 - 1


def reference(
    x: Tensor, lo: float, hi: float, levels: int, lut_min: float, stochastic: bool, seed: int
) -> Inputs:
    return {
        "out": level_at(noisy_position(x.double(), lo, hi, levels, stochastic, seed), lo, hi, levels, lut_min)
    }


def baseline(
    x: Tensor, lo: float, hi: float, levels: int, lut_min: float, stochastic: bool, seed: int, out: Tensor
) -> None:
    out.copy_(level_at(noisy_position(x, lo, hi, levels, stochastic, seed), lo, hi, levels, lut_min))


def noisy_position(x: Tensor, lo: float, hi: float, levels: int, stochastic: bool, seed: int) -> Tensor:
    steps = position(x, lo, hi, levels)
    return steps + (uniform(seed, len(x), x.device) - 0.5) if stochastic else steps


def uniform(seed: int, n: int, device: torch.device) -> Tensor:
    """What tl.rand gives for each index: the first word, inverted if its top bit is set, over 2^31."""
    word = philox(seed, (torch.arange(n, device=device), 0, 0, 0))[0]
    return torch.minimum(word, WORD - word) * 2.0**-31


def philox(key: int, counter: Sequence[Tensor | int]) -> list[Tensor]:
    """Philox4x32-10, of Salmon, Moraes, Dror and Shaw. Each word is held in the low half of an int64."""
    c0, c1, c2, c3 = counter
    k0, k1 = key & WORD, key >> 32
    for _ in range(10):
        # A product may wrap into the sign bit, but all of its 64 bits are right.
        first, second = c0 * 0xD2511F53, c2 * 0xCD9E8D57
        c0, c1, c2, c3 = ((second >> 32) ^ c1 ^ k0) & WORD, second, ((first >> 32) ^ c3 ^ k1) & WORD, first
        k0, k1 = (k0 + 0x9E3779B9) & WORD, (k1 + 0xBB67AE85) & WORD
    return [c0, c1 & WORD, c2, c3 & WORD]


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


def work(x: Tensor, lo: float, hi: float, levels: int, lut_min: float, stochastic: bool, seed: int) -> Work:
    # For each element, two comparisons to clamp, two multiply-adds, the rounding and the floor.
    return Work(flops=8 * x.numel(), bytes_read=x.nbytes, bytes_written=x.nbytes)


def check(x: Tensor, lo: float, hi: float, levels: int, lut_min: float, stochastic: bool, seed: int) -> None:
    if not (-4 <= lo <= 0 and 0.1 <= hi <= 4):
        raise ValueError("lo must be between -4 and 0, and hi between 0.1 and 4.")
    if not (2 <= levels <= 256 and 0 <= lut_min <= 1):
        raise ValueError("levels must be between 2 and 256, and lut_min between 0 and 1.")
    if not 0 <= seed <= MAX_SEED:
        raise ValueError("seed must be between 0 and 2^30 - 1.")
    if not x.isfinite().all():
        raise ValueError("x must be finite.")
    if has_unsafe_zero(lo, hi, levels):
        raise ValueError(
            "A level at or near zero must be exactly zero, with lo = 0 or a step that is a power of two."
        )

    ties = near_tie(noisy_position(x.double(), lo, hi, levels, stochastic, seed), TIE_MARGIN).nonzero()
    if len(ties):
        raise ValueError(f"x[{int(ties[0])}] is too near to a tie between two levels. Move it a little.")


def normal(draw: Draw, n: int, lo: float, hi: float, levels: int, lut_min: float, stochastic: bool) -> Inputs:
    """About one value in ten lies beyond each end of the range."""
    seed = draw.layout.randint(0, MAX_SEED)
    x = (lo + hi) / 2 + 0.4 * (hi - lo) * draw.normal(n)
    x = avoid_ties(x, noisy_position(x, lo, hi, levels, stochastic, seed), lo, hi, levels)
    return {
        "x": x,
        "lo": lo,
        "hi": hi,
        "levels": levels,
        "lut_min": lut_min,
        "stochastic": stochastic,
        "seed": seed,
    }


def case(
    n: int, lo: float, hi: float, levels: int, lut_min: float, noise: bool = False, cpu: bool = True
) -> Case:
    name = (
        f"n={n}, {levels} levels from {lo:g} to {hi:g}, lut_min={lut_min:g}{', stochastic' if noise else ''}"
    )
    return Case(name, normal, n=n, lo=lo, hi=hi, levels=levels, lut_min=lut_min, stochastic=noise, cpu=cpu)


CASES = [
    case(n=1, lo=-1.0, hi=1.0, levels=256, lut_min=0.0),
    case(n=99, lo=-0.3, hi=0.7, levels=2, lut_min=0.0, noise=True),
    case(n=333, lo=-1.0, hi=3.0, levels=17, lut_min=0.4),
    case(n=515, lo=0.0, hi=0.9, levels=11, lut_min=0.25, noise=True),
    case(n=1100, lo=-3.7, hi=1.3, levels=256, lut_min=0.02),
    case(n=4099, lo=-0.9, hi=2.2, levels=64, lut_min=0.1, noise=True),
    case(n=1_100_003, lo=-2.0, hi=2.0, levels=129, lut_min=0.05, noise=True),
    case(n=3_000_017, lo=-4.0, hi=4.0, levels=256, lut_min=0.0, noise=True, cpu=False),
]
BENCHMARK = case(n=2**25, lo=-1.5, hi=2.5, levels=256, lut_min=0.02)
