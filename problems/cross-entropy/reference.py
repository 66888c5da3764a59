"""The mean cross-entropy of rows of logits."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(logits: Tensor, target: Tensor) -> Inputs:
    shifted = logits.double().sub_(logits.amax(dim=1, keepdim=True))
    chosen = shifted.gather(1, target.long()[:, None])
    losses = shifted.exp_().sum(dim=1, keepdim=True).log() - chosen
    return {"loss": losses.mean(dim=0)}


def baseline(logits: Tensor, target: Tensor, loss: Tensor) -> None:
    # On a GPU, the operator's own mean over the rows runs in a single block.
    losses = torch.nn.functional.cross_entropy(logits, target.long(), reduction="none")
    torch.mean(losses, dim=0, keepdim=True, out=loss)


def work(logits: Tensor, target: Tensor) -> Work:
    return Work(flops=4 * logits.numel(), bytes_read=logits.nbytes + target.nbytes, bytes_written=4)


def check(logits: Tensor, target: Tensor) -> None:
    B, C = logits.shape
    if not (1 <= B <= 16384 and 2 <= C <= 8192):
        raise ValueError("B must be between 1 and 16384, and C between 2 and 8192.")
    if ((target < 0) | (target >= C)).any():
        raise ValueError(f"Every target must be between 0 and {C - 1}.")
    if not logits.isfinite().all():
        raise ValueError("The logits must be finite.")


def normal(draw: Draw, B: int, C: int) -> Inputs:
    return {"logits": draw.normal(B, C), "target": draw.integers(B, low=0, high=C - 1).int()}


def shifted(draw: Draw, B: int, C: int) -> Inputs:
    """Near -200 in the even rows, and near 200 in the odd ones."""
    inputs = normal(draw, B, C)
    inputs["logits"][0::2] -= 200
    inputs["logits"][1::2] += 200
    return inputs


def spread(draw: Draw, B: int, C: int) -> Inputs:
    return {**normal(draw, B, C), "logits": draw.uniform(B, C, low=-200, high=200)}


CASES = [
    Case("B=1, C=100", normal, B=1, C=100),
    Case("B=5, C=65, shifted rows", shifted, B=5, C=65),
    Case("B=2063, C=3", normal, B=2063, C=3),
    Case("B=7, C=1025, wide range", spread, B=7, C=1025),
    Case("B=3, C=8192", normal, B=3, C=8192),
]
BENCHMARK = [Case("B=16384, C=1000", normal, B=16384, C=1000), Case("B=8192, C=8000", normal, B=8192, C=8000)]
VALUE_KINDS = {"shifted rows": shifted, "a wide range": spread}
