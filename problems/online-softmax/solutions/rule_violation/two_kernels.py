"""Mistake: the second pass is a kernel of its own."""

import torch
import triton
import triton.language as tl


@triton.jit
def statistics_kernel(x_ptr, statistics_ptr, N, BLOCK_SIZE: tl.constexpr):
    x_ptr += tl.program_id(0) * N

    maximum = -float("inf")
    total = 0.0
    for start in range(0, N, BLOCK_SIZE):
        columns = start + tl.arange(0, BLOCK_SIZE)
        x = tl.load(x_ptr + columns, mask=columns < N, other=-float("inf"))

        new_maximum = tl.maximum(maximum, tl.max(x, axis=0))
        total = total * tl.exp(maximum - new_maximum) + tl.sum(tl.exp(x - new_maximum), axis=0)
        maximum = new_maximum

    tl.store(statistics_ptr + 2 * tl.program_id(0), maximum)
    tl.store(statistics_ptr + 2 * tl.program_id(0) + 1, total)


@triton.jit
def weights_kernel(x_ptr, statistics_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    x_ptr += tl.program_id(0) * N
    out_ptr += tl.program_id(0) * N
    maximum = tl.load(statistics_ptr + 2 * tl.program_id(0))
    total = tl.load(statistics_ptr + 2 * tl.program_id(0) + 1)

    for start in range(0, N, BLOCK_SIZE):
        columns = start + tl.arange(0, BLOCK_SIZE)
        x = tl.load(x_ptr + columns, mask=columns < N, other=-float("inf"))
        tl.store(out_ptr + columns, tl.exp(x - maximum) / total, mask=columns < N)


def solve(x, out):
    M, N = x.shape

    statistics = torch.empty((M, 2), dtype=torch.float32, device=x.device)
    statistics_kernel[(M,)](x, statistics, N, BLOCK_SIZE=4096, num_warps=8)
    weights_kernel[(M,)](x, statistics, out, N, BLOCK_SIZE=4096, num_warps=8)
