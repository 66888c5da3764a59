"""The maximum of each window of an image, with no padding."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def windows(x: Tensor, kH: int, kW: int, sH: int, sW: int) -> Tensor:
    return x.unfold(0, kH, sH).unfold(1, kW, sW)


def reference(x: Tensor, kH: int, kW: int, sH: int, sW: int) -> Inputs:
    return {"out": windows(x, kH, kW, sH, sW).amax(dim=(2, 3))}


def by_pooling(x: Tensor, out: Tensor, kH: int, kW: int, sH: int, sW: int) -> None:
    out.copy_(torch.max_pool2d(x[None], (kH, kW), (sH, sW))[0])


def by_reduction(x: Tensor, out: Tensor, kH: int, kW: int, sH: int, sW: int) -> None:
    torch.amax(windows(x, kH, kW, sH, sW), dim=(2, 3), out=out)


baseline = [by_pooling, by_reduction]


def work(x: Tensor, kH: int, kW: int, sH: int, sW: int) -> Work:
    rows, columns = windows(x, kH, kW, sH, sW).shape[:2]
    covered = ((rows - 1) * min(kH, sH) + kH) * ((columns - 1) * min(kW, sW) + kW)
    return Work(flops=covered - rows * columns, bytes_read=4 * covered, bytes_written=4 * rows * columns)


def check(x: Tensor, kH: int, kW: int, sH: int, sW: int) -> None:
    if not all(1 <= each <= 8 for each in (kH, kW, sH, sW)):
        raise ValueError("kH, kW, sH and sW must be between 1 and 8.")
    if not (kH <= x.shape[0] <= 4096 and kW <= x.shape[1] <= 4096):
        raise ValueError("H must be between kH and 4096, and W between kW and 4096.")
    if not x.isfinite().all():
        raise ValueError("x must be finite.")


def normal(draw: Draw, H: int, W: int, **window: int) -> Inputs:
    return {"x": draw.normal(H, W), **window}


def negative(draw: Draw, H: int, W: int, **window: int) -> Inputs:
    return {"x": draw.uniform(H, W, low=-1e6, high=-1e5), **window}


def case(**sizes: int) -> Case:
    return Case(", ".join(f"{name}={size}" for name, size in sizes.items()), normal, **sizes)


CASES = [
    case(H=1, W=1, kH=1, kW=1, sH=1, sW=1),
    Case("H=9, W=20, kH=3, kW=3, sH=2, sW=2, all negative", negative, H=9, W=20, kH=3, kW=3, sH=2, sW=2),
    case(H=21, W=75, kH=8, kW=5, sH=1, sW=1),
    case(H=139, W=45, kH=2, kW=8, sH=4, sW=3),
    case(H=67, W=531, kH=2, kW=2, sH=2, sW=2),
    case(H=75, W=601, kH=5, kW=3, sH=8, sW=7),
    case(H=3, W=1100, kH=3, kW=2, sH=5, sW=1),
]
BENCHMARK = [case(H=4096, W=4096, kH=2, kW=2, sH=2, sW=2), case(H=4096, W=4096, kH=3, kW=3, sH=2, sW=2)]
VALUE_KINDS = {"negative values": negative}
