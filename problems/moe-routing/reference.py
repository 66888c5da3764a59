"""Top-k gates, and the choices grouped by expert."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work, require

Outputs = dict[str, Tensor]


def route(logits: Tensor, k: int) -> Outputs:
    chosen, experts = logits.topk(k)
    grouped, slots = experts.flatten().short().sort(stable=True)
    every_expert = torch.arange(logits.shape[1] + 1, dtype=torch.int16, device=logits.device)
    offsets = torch.searchsorted(grouped, every_expert)
    return {"experts": experts, "gates": chosen.softmax(dim=1), "offsets": offsets, "slots": slots}


def reference(logits: Tensor, k: int) -> Inputs:
    return route(logits.double(), k)


def baseline(logits: Tensor, k: int, *outputs: Tensor) -> None:
    for output, result in zip(outputs, route(logits, k).values(), strict=True):
        output.copy_(result)


def any_ties(got: Outputs, expected: Outputs, logits: Tensor, k: int) -> None:
    experts = got["experts"].long()
    largest = logits.gather(1, expected["experts"].long())
    require(
        logits.gather(1, experts) == largest, "experts must name the k largest logits, the largest first."
    )
    require((experts.sort().values.diff() > 0).all(dim=1), "A token chooses one expert twice.")


def of_the_choices(got: Outputs, expected: Outputs, logits: Tensor, k: int) -> Tensor:
    return (got["experts"].flatten() + 1).bincount(minlength=logits.shape[1] + 1).cumsum(dim=0)


def any_order(got: Outputs, expected: Outputs, logits: Tensor, k: int) -> None:
    slots = got["slots"].long()
    require(slots.bincount()[slots] == 1, "slots lists one slot twice.")

    groups = torch.repeat_interleave(got["offsets"].diff())
    require(
        got["experts"].flatten()[slots] == groups,
        "A slot is in the group of an expert that it did not choose.",
    )


def work(logits: Tensor, k: int) -> Work:
    T, E = logits.shape
    return Work(flops=T * E, bytes_read=logits.nbytes, bytes_written=4 * (3 * T * k + E + 1))


def check(logits: Tensor, k: int) -> None:
    T, E = logits.shape
    if not (1 <= T <= 16384 and 1 <= E <= 256):
        raise ValueError("T must be between 1 and 16384, and E between 1 and 256.")
    if not 1 <= k <= min(E, 8):
        raise ValueError(f"k must be between 1 and {min(E, 8)}, but it is {k}.")
    if not logits.isfinite().all():
        raise ValueError("The logits must be finite.")


def normal(draw: Draw, T: int, E: int, k: int) -> Inputs:
    return {"logits": draw.normal(T, E), "k": k}


def ties(draw: Draw, T: int, E: int, k: int) -> Inputs:
    logits = (2 * draw.normal(T, E)).round() + 200
    logits[1::2] -= 400
    return {"logits": logits, "k": k}


def skewed(draw: Draw, T: int, E: int, k: int) -> Inputs:
    return {"logits": draw.normal(T, E) + 5 * draw.normal(E), "k": k}


def case(make, T: int, E: int, k: int, cpu: bool = True) -> Case:
    kind = "" if make is normal else f", {make.__name__}"
    return Case(f"T={T}, E={E}, k={k}{kind}", make, T=T, E=E, k=k, cpu=cpu)


CASES = [
    case(normal, T=5, E=3, k=3),
    case(ties, T=37, E=7, k=2),
    case(normal, T=70, E=8, k=1),
    case(skewed, T=301, E=60, k=6),
    case(ties, T=131, E=256, k=8),
    case(normal, T=1, E=1, k=1),
    # More slots than one program is likely to take.
    case(normal, T=523, E=11, k=8),
    case(skewed, T=10001, E=160, k=5, cpu=False),
]
BENCHMARK = [case(normal, T=128, E=256, k=8), case(normal, T=16384, E=256, k=8)]
VALUE_KINDS = {"ties": ties, "skewed choices": skewed}
