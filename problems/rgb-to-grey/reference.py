"""The brightness of each pixel of an interleaved image."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

RED, GREEN, BLUE = 0.299, 0.587, 0.114


def reference(image: Tensor) -> Inputs:
    red, green, blue = image.unbind(dim=2)
    return {"out": red.double().mul_(RED).add_(green, alpha=GREEN).add_(blue, alpha=BLUE)}


def baseline(image: Tensor, out: Tensor) -> None:
    red, green, blue = image.unbind(dim=2)
    torch.mul(red, RED, out=out).add_(green, alpha=GREEN).add_(blue, alpha=BLUE)


def work(image: Tensor) -> Work:
    pixels = image.numel() // 3
    return Work(flops=5 * pixels, bytes_read=image.nbytes, bytes_written=4 * pixels)


def check(image: Tensor) -> None:
    if not all(1 <= size <= 8192 for size in image.shape):
        raise ValueError("H and W must be between 1 and 8192.")


def noise(draw: Draw, H: int, W: int) -> Inputs:
    """As bytes from the start: draw.integers would take eight times the memory."""
    image = torch.empty(H, W, 3, dtype=torch.uint8, device=draw.device)
    return {"image": image.random_(256, generator=draw.generator)}


def case(H: int, W: int) -> Case:
    return Case(f"H={H}, W={W}", noise, H=H, W=W)


CASES = [case(H=1, W=1), case(H=1031, W=3), case(H=3, W=1025), case(H=64, W=64), case(H=301, W=403)]
BENCHMARK = case(H=4096, W=8192)
