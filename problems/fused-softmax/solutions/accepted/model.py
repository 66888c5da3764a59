"""Softmax in one kernel. A row is read once, stays in registers, and is written once."""

import triton
import triton.language as tl


@triton.jit
def softmax_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    # Each program owns one row.
    columns = tl.arange(0, BLOCK_SIZE)
    offsets = tl.program_id(0) * N + columns
    mask = columns < N

    # Minus infinity cannot be the maximum, and its exponential adds nothing to the sum.
    x = tl.load(x_ptr + offsets, mask=mask, other=-float("inf"))
    weights = tl.exp(x - tl.max(x, axis=0))
    tl.store(out_ptr + offsets, weights / tl.sum(weights, axis=0), mask=mask)


def solve(x, out):
    M, N = x.shape
    softmax_kernel[(M,)](x, out, N, BLOCK_SIZE=triton.next_power_of_2(N))
