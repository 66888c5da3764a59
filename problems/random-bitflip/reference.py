"""Random bit flips in float32 values, from a counter-based generator."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

WORD = 0xFFFFFFFF
FRACTION = 0x007FFFFF
MAX_SEED = 2**30 - 1


def reference(x: Tensor, n_exp: int, n_frac: int, seed_exp: int, seed_frac: int, threshold: float) -> Inputs:
    indices = torch.arange(len(x), device=x.device)
    bits = x.view(torch.int32) ^ (flips(n_exp, seed_exp, indices) & ~FRACTION)
    bits ^= flips(n_frac, seed_frac, indices) & FRACTION

    if threshold >= 0:
        bits *= bits.view(torch.float32).abs() < threshold
    return {"out_bits": bits}


def baseline(
    x: Tensor, n_exp: int, n_frac: int, seed_exp: int, seed_frac: int, threshold: float, out_bits: Tensor
) -> None:
    # PyTorch's own generators number their words differently, so it has to run Philox as operators.
    out_bits.copy_(reference(x, n_exp, n_frac, seed_exp, seed_frac, threshold)["out_bits"])


def flips(count: int, seed: int, indices: Tensor) -> Tensor:
    """The AND of each index's first `count` words, as an int32."""
    result = torch.full_like(indices, WORD if count else 0)
    for group in range(math.ceil(count / 4)):
        for word in philox(seed + group, (indices, 0, 0, 0))[: count - 4 * group]:
            result &= word
    return result.int()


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


def work(x: Tensor, n_exp: int, n_frac: int, seed_exp: int, seed_frac: int, threshold: float) -> Work:
    # The one floating-point operation is the comparison. All the rest is integer arithmetic.
    return Work(flops=x.numel(), bytes_read=x.nbytes, bytes_written=x.nbytes)


def check(x: Tensor, n_exp: int, n_frac: int, seed_exp: int, seed_frac: int, threshold: float) -> None:
    if not (0 <= n_exp <= 12 and 0 <= n_frac <= 12):
        raise ValueError("n_exp and n_frac must be between 0 and 12.")
    if not (0 <= seed_exp <= MAX_SEED and 0 <= seed_frac <= MAX_SEED):
        raise ValueError("seed_exp and seed_frac must be between 0 and 2^30 - 1.")
    if not (threshold <= 0 or 2.0**-126 <= threshold <= torch.finfo(torch.float32).max):
        raise ValueError("A positive threshold must lie in the range of normal float32 values.")
    if not x.isfinite().all():
        raise ValueError("x must be finite.")


def normal(draw: Draw, n: int, n_exp: int, n_frac: int, threshold: float) -> Inputs:
    return {
        "x": draw.normal(n),
        "n_exp": n_exp,
        "n_frac": n_frac,
        "seed_exp": draw.layout.randint(0, MAX_SEED),
        "seed_frac": draw.layout.randint(0, MAX_SEED),
        "threshold": threshold,
    }


def halves(draw: Draw, n: int, **settings) -> Inputs:
    """Multiples of 0.5. Some equal the threshold, and some are zeros of either sign."""
    return {**normal(draw, n, **settings), "x": (draw.normal(n) * 2).round() / 2}


def case(make, n: int, n_exp: int, n_frac: int, threshold: float, cpu: bool = True) -> Case:
    name = f"n={n}, n_exp={n_exp}, n_frac={n_frac}, threshold={threshold:g}"
    return Case(name, make, n=n, n_exp=n_exp, n_frac=n_frac, threshold=threshold, cpu=cpu)


# With n_exp = 1, one result in 256 is a NaN.
CASES = [
    case(normal, n=1, n_exp=3, n_frac=1, threshold=-1.0),
    case(halves, n=301, n_exp=0, n_frac=0, threshold=1.5),
    case(normal, n=37, n_exp=4, n_frac=0, threshold=0.0),
    case(halves, n=701, n_exp=6, n_frac=7, threshold=-0.5),
    case(normal, n=2001, n_exp=9, n_frac=12, threshold=30.0),
    case(normal, n=4099, n_exp=1, n_frac=4, threshold=-1.0),
    case(normal, n=6007, n_exp=10, n_frac=11, threshold=-1.0),
    case(normal, n=600_011, n_exp=1, n_frac=0, threshold=0.75),
    case(normal, n=1_000_003, n_exp=12, n_frac=10, threshold=-1.0, cpu=False),
    case(halves, n=3_000_017, n_exp=5, n_frac=11, threshold=2.0, cpu=False),
]
BENCHMARK = case(normal, n=2**24, n_exp=8, n_frac=4, threshold=30.0)
VALUE_KINDS = {"multiples of 0.5": halves}
