"""Mistake: one kernel stores the exponentials and a second divides them, so nothing is fused."""

import triton
import triton.language as tl


@triton.jit
def exponential_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    columns = tl.arange(0, BLOCK_SIZE)
    offsets = tl.program_id(0) * N + columns
    mask = columns < N

    x = tl.load(x_ptr + offsets, mask=mask, other=-float("inf"))
    weights = tl.exp(x - tl.max(x, axis=0))
    tl.store(out_ptr + offsets, weights, mask=mask)


@triton.jit
def divide_kernel(out_ptr, N, BLOCK_SIZE: tl.constexpr):
    columns = tl.arange(0, BLOCK_SIZE)
    row_ptrs = out_ptr + tl.program_id(0) * N + columns
    weights = tl.load(row_ptrs, mask=columns < N, other=0.0)
    tl.store(row_ptrs, weights / tl.sum(weights, axis=0), mask=columns < N)


def solve(x, out):
    M, N = x.shape
    exponential_kernel[(M,)](x, out, N, BLOCK_SIZE=triton.next_power_of_2(N))
    divide_kernel[(M,)](out, N, BLOCK_SIZE=triton.next_power_of_2(N))
