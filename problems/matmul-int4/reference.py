"""The product of float16 activations and 4-bit weights that have a scale and a zero point for each group."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

GROUP = 128


def weights(packed: Tensor, scales: Tensor, zeros: Tensor, dtype: torch.dtype) -> Tensor:
    K = 2 * packed.shape[1]
    codes = torch.stack([packed & 15, packed >> 4], dim=2).flatten(1)
    if K % GROUP:
        codes = torch.nn.functional.pad(codes, (0, -K % GROUP))

    groups = codes.unflatten(1, (-1, GROUP)) - zeros[..., None].to(dtype)
    return groups.mul_(scales[..., None]).flatten(1)[:, :K]


def reference(x: Tensor, packed: Tensor, scales: Tensor, zeros: Tensor) -> Inputs:
    return {"out": x.double() @ weights(packed, scales, zeros, torch.float64).T}


def baseline(x: Tensor, packed: Tensor, scales: Tensor, zeros: Tensor, out: Tensor) -> None:
    torch.mm(x, weights(packed, scales, zeros, torch.float16).T, out=out)


def work(x: Tensor, packed: Tensor, scales: Tensor, zeros: Tensor) -> Work:
    (M, K), N = x.shape, len(packed)
    read = x.nbytes + packed.nbytes + scales.nbytes + zeros.nbytes
    return Work(flops=2 * M * N * K, bytes_read=read, bytes_written=2 * M * N)


def check(x: Tensor, packed: Tensor, scales: Tensor, zeros: Tensor) -> None:
    (M, K), N = x.shape, len(packed)
    if not (1 <= M <= 256 and 1 <= N <= 8192 and 8 <= K <= 8192) or K % 8:
        raise ValueError("M must be between 1 and 256, N at most 8192, and K a multiple of 8 up to 8192.")
    if (zeros > 15).any() or not (scales > 0).all():
        raise ValueError("Every zero point must be between 0 and 15, and every scale positive.")
    if not (x.float() @ weights(packed, scales, zeros, torch.float32).T).half().isfinite().all():
        raise ValueError("x, the scales and the result must be finite in float16.")


def normal(draw: Draw, M: int, N: int, K: int) -> Inputs:
    groups = -(-K // GROUP)
    return {
        "x": draw.normal(M, K).half(),
        "packed": draw.integers(N, K // 2, low=0, high=255).byte(),
        "scales": draw.uniform(N, groups, low=0.005, high=0.02).half(),
        "zeros": draw.integers(N, groups, low=0, high=15).byte(),
    }


def case(M: int, N: int, K: int, cpu: bool = True) -> Case:
    return Case(f"M={M}, N={N}, K={K}", normal, M=M, N=N, K=K, cpu=cpu)


CASES = [
    case(M=5, N=19, K=1160),
    case(M=1, N=256, K=1024),
    case(M=131, N=141, K=328),
    # A kernel for a single row meets ragged edges too, and the most groups.
    case(M=1, N=45, K=8176),
    case(M=255, N=1031, K=8184, cpu=False),
]
BENCHMARK = [case(M=1, N=8192, K=8192), case(M=64, N=8192, K=8192)]
