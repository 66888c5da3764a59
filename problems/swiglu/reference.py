"""The gated activation of a SwiGLU layer, in bfloat16."""

import torch
from torch import Tensor
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work


def reference(gate: Tensor, up: Tensor) -> Inputs:
    gate = gate.double()
    return {"out": gate / (1 + torch.exp(-gate)) * up.double()}


def baseline(gate: Tensor, up: Tensor, out: Tensor) -> None:
    torch.mul(functional.silu(gate), up, out=out)


def work(gate: Tensor, up: Tensor) -> Work:
    return Work(flops=4 * len(gate), bytes_read=gate.nbytes + up.nbytes, bytes_written=gate.nbytes)


def check(gate: Tensor, up: Tensor) -> None:
    if not 1 <= len(gate) <= 2**25:
        raise ValueError(f"N must be between 1 and {2**25}, but it is {len(gate)}.")
    if not (gate * up).isfinite().all():
        raise ValueError("gate, up and their product must be finite.")


def normal(draw: Draw, N: int) -> Inputs:
    return {"gate": (3 * draw.normal(N)).bfloat16(), "up": draw.normal(N).bfloat16()}


def wide(draw: Draw, N: int) -> Inputs:
    return {"gate": draw.uniform(N, low=-200, high=200).bfloat16(), "up": draw.normal(N).bfloat16()}


CASES = [
    Case("N=1", normal, N=1),
    Case("N=1023, wide range", wide, N=1023),
    Case("N=4096", normal, N=4096),
    Case("N=1100003", normal, N=1100003),
]
BENCHMARK = Case("N=33554432", normal, N=2**25)
VALUE_KINDS = {"a wide range": wide}
