"""Nucleus sampling. The probabilities are multiples of 2^-24, so that no sum of them rounds in float32."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work, require

UNITS = 2**24
SLACK = 2.0**-22


def nucleus(probs: Tensor, top_p: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's threshold, and the running sums of the probabilities that reach it."""
    ordered = probs.sort(descending=True).values
    threshold = ordered.gather(1, torch.searchsorted(ordered.cumsum(dim=1), top_p[:, None]))
    return threshold, probs.where(probs >= threshold, 0).cumsum(dim=1)


def first_above(sums: Tensor, targets: Tensor) -> Tensor:
    return torch.searchsorted(sums, targets[:, None], right=True)[:, 0]


def reference(probs: Tensor, top_p: Tensor, uniforms: Tensor) -> Inputs:
    threshold, sums = nucleus(probs.double(), top_p.double())
    targets = uniforms.double() * sums[:, -1]
    return {
        "tokens": first_above(sums, targets),
        "earliest": first_above(sums, targets - SLACK),
        "latest": first_above(sums, targets + SLACK),
        "threshold": threshold[:, 0],
    }


def baseline(probs: Tensor, top_p: Tensor, uniforms: Tensor, tokens: Tensor) -> None:
    _, sums = nucleus(probs, top_p)
    tokens.copy_(first_above(sums, uniforms * sums[:, -1]))


def up_to_rounding(got: dict[str, Tensor], expected: dict[str, Tensor], probs: Tensor, *_: Tensor) -> None:
    tokens = got["tokens"].long()
    require(
        probs.gather(1, tokens[:, None])[:, 0] >= expected["threshold"], "A token is outside the nucleus."
    )
    require(
        (expected["earliest"] <= tokens) & (tokens <= expected["latest"]),
        "A token is in the nucleus, but it is not the first whose running sum exceeds u times the mass.",
    )


def work(probs: Tensor, top_p: Tensor, uniforms: Tensor) -> Work:
    bytes_read = probs.nbytes + top_p.nbytes + uniforms.nbytes
    return Work(flops=probs.numel(), bytes_read=bytes_read, bytes_written=4 * len(probs))


def check(probs: Tensor, top_p: Tensor, uniforms: Tensor) -> None:
    B, V = probs.shape
    if not (1 <= B <= 64 and 1 <= V <= 131072):
        raise ValueError("B must be between 1 and 64, and V between 1 and 131072.")
    if not ((probs >= 0) & ((probs * UNITS).frac() == 0)).all():
        raise ValueError(
            "Every probability must be a multiple of 2^-24 and not negative, such as 0, 0.125 or 0.75."
        )
    if (probs.double().sum(dim=1) != 1).any():
        raise ValueError("Each row of probs must sum to exactly 1.")
    if not ((top_p > 0) & (top_p <= 1) & (uniforms >= 0) & (uniforms < 1)).all():
        raise ValueError("top_p must be above 0 and at most 1, and uniforms at least 0 and below 1.")


def probabilities(logits: Tensor) -> Tensor:
    """The softmax, rounded down to whole units. The likeliest token gets what is left over."""
    units = logits.softmax(dim=1).mul_(UNITS).int()
    left_over = UNITS - units.sum(dim=1, keepdim=True, dtype=torch.int32)
    return units.scatter_add_(1, logits.argmax(dim=1, keepdim=True), left_over) / UNITS


def ordinary(draw: Draw, B: int, V: int) -> Inputs:
    return {
        "probs": probabilities(draw.normal(B, V) * draw.uniform(B, 1, low=0.5, high=5)),
        "top_p": draw.uniform(B, low=0.3, high=0.99),
        "uniforms": draw.uniform(B),
    }


def edges(draw: Draw, B: int, V: int) -> Inputs:
    """Whole logits tie. The periods are 4 and 3, so twelve rows hold each kind of p with each kind of u."""
    probs = probabilities((draw.normal(B, V) * draw.uniform(B, 1, low=0.5, high=5)).round())
    top_p, uniforms = draw.uniform(B, low=0.3, high=0.99), draw.uniform(B)

    top_p[1::4] = probs[1::4].where(probs[1::4] >= probs[1::4].amax(dim=1, keepdim=True) / 4, 0).sum(dim=1)
    top_p[2::4] = 1
    top_p[3::4] = 1e-9
    uniforms[1::3] = 0
    uniforms[2::3] = 1 - 1 / UNITS
    return {"probs": probs, "top_p": top_p, "uniforms": uniforms}


def late_edges(draw: Draw, B: int, V: int) -> Inputs:
    """Only the last tokens have any mass, so even u = 0 must pass over whole blocks."""
    inputs = edges(draw, B, min(V, 100))
    return {**inputs, "probs": torch.nn.functional.pad(inputs["probs"], (max(V - 100, 0), 0))}


def case(make, B: int, V: int, cpu: bool = True) -> Case:
    return Case(f"B={B}, V={V}" + ", edges" * (make is not ordinary), make, B=B, V=V, cpu=cpu)


CASES = [
    case(ordinary, B=9, V=7),
    case(edges, B=12, V=100),
    case(ordinary, B=5, V=17001),
    case(ordinary, B=1, V=50257),
    case(late_edges, B=2, V=66001),
    case(edges, B=13, V=131072, cpu=False),
]
BENCHMARK = [case(ordinary, B=4, V=128256), case(ordinary, B=64, V=128256)]
VALUE_KINDS = {"edges": edges}
