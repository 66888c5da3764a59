"""The gradient of the mean cross-entropy with respect to the logits, with ignored rows."""

import math

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

IGNORED = -100


def reference(logits: Tensor, target: Tensor) -> Inputs:
    counted = (target != IGNORED)[:, None]

    errors = logits.double()
    errors.sub_(logits.amax(dim=1, keepdim=True)).exp_()
    errors /= errors.sum(dim=1, keepdim=True)
    errors.scatter_add_(1, target.long().clamp(min=0)[:, None], -counted.double())
    return {"dlogits": errors.div_(counted.sum()).masked_fill_(~counted, 0)}


def baseline(logits: Tensor, target: Tensor, dlogits: Tensor) -> None:
    counted = (target != IGNORED).float()[:, None]
    errors = logits.softmax(dim=1, dtype=torch.float32)
    errors.scatter_add_(1, target.long().clamp(min=0)[:, None], -counted)
    torch.mul(errors, counted / counted.sum().clamp(min=1), out=dlogits)


def work(logits: Tensor, target: Tensor) -> Work:
    read = int((target != IGNORED).sum()) * logits.shape[1]
    return Work(flops=5 * read, bytes_read=2 * read + target.nbytes, bytes_written=logits.nbytes)


def check(logits: Tensor, target: Tensor) -> None:
    B, V = logits.shape
    counted = target != IGNORED
    if not (1 <= B <= 2048 and 2 <= V <= 128256):
        raise ValueError("B must be between 1 and 2048, and V between 2 and 128256.")
    if (counted & ((target < 0) | (target >= V))).any():
        raise ValueError(f"Every target must be {IGNORED}, or between 0 and {V - 1}.")
    if not logits.isfinite().all():
        raise ValueError("The logits must be finite.")
    if (logits[counted].float().softmax(dim=1).gather(1, target[counted, None].long()) > 0.999).any():
        raise ValueError("No target may have a probability above 0.999.")


def normal(draw: Draw, B: int, V: int, ignored: int) -> Inputs:
    """The last word and the first are targets, where two rows count."""
    counted = [V - 1, 0, *(draw.layout.randrange(V) for _ in range(B))][: B - ignored]
    target = counted + [IGNORED] * ignored
    draw.layout.shuffle(target)
    return {
        "logits": draw.normal(B, V).bfloat16(),
        "target": torch.tensor(target, dtype=torch.int32, device=draw.device),
    }


def uneven(draw: Draw, B: int, V: int, ignored: int) -> Inputs:
    """Rows that rise, rows near -120, rows near 100 and rows that fall, in turn."""
    target = normal(draw, B, V, ignored)["target"]
    logits, ramp = draw.normal(B, V), torch.linspace(0, 20, V, device=draw.device)
    logits[0::4] += ramp
    logits[1::4] -= 120
    logits[2::4] += 100
    logits[3::4] -= ramp

    # The last word has half of the probability.
    logits[1::4, -1] = logits[1::4, :-1].logsumexp(dim=1)

    # The target has 0.998 of it, which bfloat16 cannot hold.
    falling, targets = logits[3::4], target[3::4, None].long().clamp(min=0)
    falling.scatter_(1, targets, -math.inf)
    falling.scatter_(1, targets, falling.logsumexp(dim=1, keepdim=True) + math.log(500))
    return {"logits": logits.bfloat16(), "target": target}


def case(B: int, V: int, ignored: int) -> Case:
    return Case(f"B={B}, V={V}, {ignored} ignored", normal, B=B, V=V, ignored=ignored)


CASES = [
    case(B=1, V=100, ignored=0),
    case(B=5, V=77, ignored=4),
    # Enough rows that a count of only the first 1024 misses the tolerance.
    case(B=1151, V=65, ignored=700),
    Case("B=8, V=8193, uneven rows", uneven, B=8, V=8193, ignored=1),
    case(B=3, V=128256, ignored=1),
    Case("B=301, V=50257, uneven rows", uneven, B=301, V=50257, ignored=100, cpu=False),
]
BENCHMARK = [case(B=2048, V=32000, ignored=512), case(B=512, V=128256, ignored=128)]
VALUE_KINDS = {"uneven rows": uneven}
