"""The forward pass of Mamba's selective scan."""

import torch
from torch import Tensor
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work

CHUNK = 64


def scan(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, skip: Tensor) -> tuple[Tensor, Tensor]:
    """All chunks run at once, twice: from zero, to learn what each adds, and then from their true states."""
    L = u.shape[2]

    def by_step(values: Tensor) -> Tensor:
        """The axes become (step, chunk, batch, channel or state). A step of zeros does nothing."""
        return (
            functional.pad(values, (0, -L % CHUNK)).unflatten(2, (-1, CHUNK)).permute(3, 2, 0, 1).contiguous()
        )

    deltas, inputs = by_step(delta)[..., None], by_step(delta * u)[..., None]
    writes, reads = by_step(B)[..., None, :], by_step(C)[..., None]

    def advance(states: Tensor, step: int) -> Tensor:
        return states.mul_((deltas[step] * A).exp_()).addcmul_(inputs[step], writes[step])

    decays = (deltas.sum(dim=0) * A).exp()
    added = torch.zeros_like(decays)
    for step in range(CHUNK):
        advance(added, step)

    states = torch.zeros_like(decays)
    for chunk in range(1, len(states)):
        torch.addcmul(added[chunk - 1], decays[chunk - 1], states[chunk - 1], out=states[chunk])

    outputs = torch.cat([advance(states, step) @ reads[step] for step in range(CHUNK)], dim=3)
    return outputs.permute(1, 2, 0, 3).flatten(2)[..., :L] + skip[:, None] * u, states[-1]


def reference(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, skip: Tensor) -> Inputs:
    out, state = scan(*(each.double() for each in (u, delta, A, B, C, skip)))
    return {"out": out, "state": state}


def baseline(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, skip: Tensor, *outputs: Tensor
) -> None:
    for output, result in zip(outputs, scan(u, delta, A, B, C, skip), strict=True):
        output.copy_(result)


def work(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, skip: Tensor) -> Work:
    # For each state and step: the exponent, the input, and a multiply-add each to update it and to read it.
    return Work(
        flops=6 * u.numel() * A.shape[1],
        bytes_read=sum(each.nbytes for each in (u, delta, A, B, C, skip)),
        bytes_written=u.nbytes + len(u) * A.nbytes,
    )


def check(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, skip: Tensor) -> None:
    (batch, D, L), N = u.shape, A.shape[1]
    if not (1 <= batch <= 8 and 1 <= D <= 2048 and 1 <= N <= 16 and 1 <= L <= 8192):
        raise ValueError("batch must be from 1 to 8, D from 1 to 2048, N from 1 to 16, and L from 1 to 8192.")
    if not all(each.isfinite().all() for each in (u, delta, A, B, C, skip)):
        raise ValueError("Every input must be finite.")
    if (delta < 0).any() or (A > 0).any():
        raise ValueError(
            "delta must not be negative, and A must not be positive, or the state could overflow."
        )


def ordinary(draw: Draw, batch: int, D: int, N: int, L: int) -> Inputs:
    typical = 10 ** draw.uniform(D, 1, low=-3, high=-1)
    return {
        "u": draw.normal(batch, D, L),
        "delta": typical * draw.uniform(batch, D, L, low=0.5, high=1.5),
        "A": -(2 ** draw.uniform(D, N, low=-1, high=4)),
        "B": draw.normal(batch, N, L),
        "C": draw.normal(batch, N, L),
        "skip": draw.normal(D),
    }


def resets(draw: Draw, batch: int, D: int, N: int, L: int) -> Inputs:
    """Only the even channels, so that the others keep their long memories."""
    inputs = ordinary(draw, batch, D, N, L)
    delta = inputs["delta"][:, ::2]
    chance = draw.uniform(*delta.shape)
    delta.copy_(torch.where(chance < 0.05, 5 + 100 * chance, delta * (chance < 0.8)))
    return inputs


def case(make, batch: int, D: int, N: int, L: int, cpu: bool = True) -> Case:
    name = f"batch={batch}, D={D}, N={N}, L={L}" + ", resets" * (make is resets)
    return Case(name, make, batch=batch, D=D, N=N, L=L, cpu=cpu)


CASES = [
    case(ordinary, batch=2, D=3, N=5, L=1),
    case(ordinary, batch=2, D=5, N=3, L=37),
    case(resets, batch=1, D=6, N=13, L=301),
    case(ordinary, batch=3, D=7, N=16, L=256),
    case(ordinary, batch=1, D=3, N=8, L=4500),
    # More channels than a program is likely to take.
    case(ordinary, batch=1, D=67, N=2, L=3),
    case(resets, batch=2, D=101, N=16, L=4099, cpu=False),
]
BENCHMARK = [case(ordinary, batch=8, D=1536, N=16, L=1024), case(ordinary, batch=1, D=1536, N=16, L=8192)]
VALUE_KINDS = {"resets": resets}
