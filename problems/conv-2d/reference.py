"""A filter slid over an image with one channel, with no flip and no padding."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def output_shape(x: Tensor, kernel: Tensor) -> tuple[int, int]:
    (H, W), (kH, kW) = x.shape, kernel.shape
    return H - kH + 1, W - kW + 1


def reference(x: Tensor, kernel: Tensor) -> Inputs:
    x, (rows, columns) = x.double(), output_shape(x, kernel)
    out = x.new_zeros(rows, columns)
    for i, weights in enumerate(kernel.tolist()):
        for j, weight in enumerate(weights):
            out.add_(x[i : i + rows, j : j + columns], alpha=weight)
    return {"out": out}


def baseline(x: Tensor, kernel: Tensor, out: Tensor) -> None:
    out.copy_(torch.conv2d(x[None, None], kernel[None, None])[0, 0])


def work(x: Tensor, kernel: Tensor) -> Work:
    rows, columns = output_shape(x, kernel)
    return Work(
        flops=2 * rows * columns * kernel.numel(),
        bytes_read=x.nbytes + kernel.nbytes,
        bytes_written=4 * rows * columns,
    )


def check(x: Tensor, kernel: Tensor) -> None:
    for name, size, taps in zip("HW", x.shape, kernel.shape, strict=True):
        if not (1 <= taps <= 15 and taps <= size <= 4096):
            raise ValueError(f"k{name} must be between 1 and 15, and {name} between k{name} and 4096.")
    if not (x.abs().max() * kernel.abs().sum()).isfinite():
        raise ValueError("x, the kernel and the sums of their products must be finite.")


def normal(draw: Draw, H: int, W: int, kH: int, kW: int) -> Inputs:
    return {"x": draw.normal(H, W), "kernel": draw.normal(kH, kW) / (kH * kW) ** 0.5}


def case(H: int, W: int, kH: int, kW: int) -> Case:
    return Case(f"H={H}, W={W}, kH={kH}, kW={kW}", normal, H=H, W=W, kH=kH, kW=kW)


CASES = [
    case(H=1, W=1, kH=1, kW=1),
    case(H=9, W=20, kH=2, kW=5),
    case(H=35, W=67, kH=3, kW=3),
    case(H=131, W=21, kH=7, kW=4),
    case(H=49, W=83, kH=15, kW=15),
    case(H=70, W=301, kH=3, kW=6),
    case(H=2, W=1100, kH=1, kW=8),
]
BENCHMARK = [case(H=2048, W=2048, kH=15, kW=15), case(H=4096, W=4096, kH=3, kW=3)]
VALUE_KINDS = {}
