"""Quantisation to NVFP4: E2M1 elements, an E4M3 scale for every 16, and a float32 scale for the tensor."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

BLOCK = 16
MIDPOINTS = (0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0)


def reference(x: Tensor) -> Inputs:
    blocks = x.unflatten(1, (-1, BLOCK))
    magnitudes = blocks.abs().float()
    largest = magnitudes.amax(dim=2)

    # The divisors are tensors, because on a GPU torch divides by a Python number through its reciprocal.
    tensor_scale = largest.max() / largest.new_full((1,), 6 * 448)
    wanted = largest / largest.new_full((1,), 6) / tensor_scale
    scales = wanted.clamp(2**-6, 448).to(torch.float8_e4m3fn)
    magnitudes /= (scales.float() * tensor_scale)[..., None]

    codes = blocks.signbit().byte() << 3
    for below, midpoint in enumerate(MIDPOINTS):
        codes += magnitudes >= midpoint if below % 2 else magnitudes > midpoint

    codes = codes.flatten(1)
    return {"packed": codes[:, 0::2] | codes[:, 1::2] << 4, "scales": scales, "tensor_scale": tensor_scale}


def baseline(x: Tensor, packed: Tensor, scales: Tensor, tensor_scale: Tensor) -> None:
    for output, value in zip((packed, scales, tensor_scale), reference(x).values(), strict=True):
        output.copy_(value)


def work(x: Tensor) -> Work:
    # The cache may serve part of the second read, so only the first is certain.
    return Work(flops=2 * x.numel(), bytes_read=x.nbytes, bytes_written=x.numel() * 9 // BLOCK + 4)


def check(x: Tensor) -> None:
    M, K = x.shape
    if not (1 <= M <= 8192 and BLOCK <= K <= 4096) or K % BLOCK:
        raise ValueError("M must be between 1 and 8192, and K a multiple of 16 from 16 to 4096.")
    if not 2**-30 <= x.abs().max() <= 2**30:
        raise ValueError("x must be finite, and its largest magnitude between 2^-30 and 2^30.")


def normal(draw: Draw, M: int, K: int) -> Inputs:
    return {"x": (draw.normal(M, K) * draw.uniform(1, low=0.5, high=2)).bfloat16()}


def ties(draw: Draw, M: int, K: int) -> Inputs:
    """The tensor's scale is 1 and each block's is exact, so many quotients are exact quarters."""
    count = M * K // BLOCK
    quarters = draw.integers(count, BLOCK, low=-24, high=24)
    quarters.scatter_(1, draw.integers(count, 1, low=0, high=BLOCK - 1), 24)
    scales = (draw.integers(count, 1, low=8, high=15) << draw.integers(count, 1, low=0, high=13)) / 512

    x = (quarters * scales / 4).flatten()
    x[-1:] = -2688
    return {"x": x.view(M, K).bfloat16()}


def scale_ties(draw: Draw, M: int, K: int) -> Inputs:
    """The tensor's scale is 1/12, rounded, and each block's lies within a rounding error of a tie."""
    count = M * K // BLOCK
    odd = 17 + 2 * (torch.arange(count, device=draw.device)[:, None] % 8)
    blocks = draw.uniform(count, BLOCK, low=-1, high=1)
    blocks.scatter_(1, draw.integers(count, 1, low=0, high=BLOCK - 1), 1)

    x = (blocks * (odd << draw.integers(count, 1, low=0, high=10)) / 256).flatten()
    x[-1:] = 224
    return {"x": x.view(M, K).bfloat16()}


def uneven(draw: Draw, M: int, K: int) -> Inputs:
    """Many blocks are too small for the smallest scale. A product with zero keeps its sign."""
    count = M * K // BLOCK
    blocks = draw.normal(count, BLOCK) * 2 ** draw.uniform(count, 1, low=-26, high=-2)
    blocks[3::7] *= 0
    return {"x": blocks.view(M, K).bfloat16()}


CASES = [
    Case("M=1, K=16", normal, M=1, K=16),
    Case("M=13, K=80, uneven blocks", uneven, M=13, K=80),
    Case("M=37, K=208, ties", ties, M=37, K=208),
    Case("M=13, K=80, scales on ties", scale_ties, M=13, K=80),
    Case("M=9, K=4096", normal, M=9, K=4096),
    Case("M=1031, K=48", normal, M=1031, K=48),
]
BENCHMARK = Case("M=8192, K=4096", normal, M=8192, K=4096)
VALUE_KINDS = {"ties": ties, "uneven blocks": uneven}
