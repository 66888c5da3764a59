"""Atomic sums of x and of its squares, which torch turns into the mean and E[x^2] - mean^2."""

import torch
import triton
import triton.language as tl


@triton.jit
def sums_kernel(x_ptr, sum_ptr, squares_ptr, N, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    x = tl.load(x_ptr + offsets, mask=offsets < N, other=0.0)
    tl.atomic_add(sum_ptr, tl.sum(x))
    tl.atomic_add(squares_ptr, tl.sum(x * x))


def solve(x, mean, variance):
    N = x.numel()

    sums = torch.zeros(2, device=x.device)
    sums_kernel[(triton.cdiv(N, 1024),)](x, sums, sums[1:], N, BLOCK_SIZE=1024)
    mean[0] = sums[0] / N
    variance[0] = sums[1] / N - mean[0] ** 2
