"""The product of two FP8 matrices that have a scale for each block."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

BLOCK = 128


def dequantize(values: Tensor, scales: Tensor, dtype: torch.dtype) -> Tensor:
    """`scales` has a row for each row of `values`."""
    K = values.shape[1]
    blocks = values.to(dtype)
    if K % BLOCK:
        blocks = torch.nn.functional.pad(blocks, (0, -K % BLOCK))
    return blocks.unflatten(1, (-1, BLOCK)).mul_(scales[..., None]).flatten(1)[:, :K]


def operands(
    A: Tensor, a_scales: Tensor, B: Tensor, b_scales: Tensor, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    b_scales = b_scales[torch.arange(len(B), device=B.device) // BLOCK]
    return dequantize(A, a_scales, dtype), dequantize(B, b_scales, dtype).T


def reference(A: Tensor, a_scales: Tensor, B: Tensor, b_scales: Tensor) -> Inputs:
    return {"out": torch.mm(*operands(A, a_scales, B, b_scales, torch.float64))}


def baseline(A: Tensor, a_scales: Tensor, B: Tensor, b_scales: Tensor, out: Tensor) -> None:
    torch.mm(*operands(A, a_scales, B, b_scales, torch.bfloat16), out=out)


def work(A: Tensor, a_scales: Tensor, B: Tensor, b_scales: Tensor) -> Work:
    (M, K), N = A.shape, len(B)
    read = A.nbytes + a_scales.nbytes + B.nbytes + b_scales.nbytes
    return Work(flops=2 * M * N * K, bytes_read=read, bytes_written=2 * M * N, precision="float8")


def check(A: Tensor, a_scales: Tensor, B: Tensor, b_scales: Tensor) -> None:
    if not all(1 <= size <= 8192 for size in (*A.shape, len(B))) or A.shape[1] % 16:
        raise ValueError("M, N and K must be between 1 and 8192, and K must be a multiple of 16.")
    if not (A.float().isfinite().all() and B.float().isfinite().all()):
        raise ValueError("A and B must be between -448 and 448.")
    if not all(((scales >= 1e-9) & (scales <= 1e9)).all() for scales in (a_scales, b_scales)):
        raise ValueError("Every scale must be between 1e-9 and 1e9.")


def normal(draw: Draw, M: int, N: int, K: int) -> Inputs:
    def values(rows: int) -> Tensor:
        return (150 * draw.normal(rows, K)).clamp(-448, 448).to(torch.float8_e4m3fn)

    def scales(rows: int) -> Tensor:
        return draw.uniform(rows, -(-K // BLOCK), low=0.002, high=0.008)

    return {"A": values(M), "a_scales": scales(M), "B": values(N), "b_scales": scales(-(-N // BLOCK))}


def far_scales(draw: Draw, M: int, N: int, K: int) -> Inputs:
    """What A stands for is too large for float16, and what B stands for too small."""
    inputs = normal(draw, M, N, K)
    inputs["a_scales"] *= 1e6
    inputs["b_scales"] *= 1e-6
    return inputs


def case(M: int, N: int, K: int, cpu: bool = True) -> Case:
    return Case(f"M={M}, N={N}, K={K}", normal, M=M, N=N, K=K, cpu=cpu)


CASES = [
    case(M=1, N=141, K=256),
    case(M=9, N=19, K=400),
    case(M=131, N=261, K=272),
    case(M=16, N=256, K=1024),
    Case("M=5, N=35, K=8176, far scales", far_scales, M=5, N=35, K=8176),
    # More than eight tiles of rows, so that a grouped order of tiles has a second group.
    case(M=1101, N=133, K=16),
    case(M=1001, N=1155, K=8176, cpu=False),
]
BENCHMARK = [case(M=64, N=7168, K=7168), case(M=4096, N=4096, K=4096)]
VALUE_KINDS = {"far scales": far_scales}
