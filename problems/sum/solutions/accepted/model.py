"""The sum of a vector. Each program adds up one block, and adds its total to the output atomically."""

import triton
import triton.language as tl


@triton.jit
def sum_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    x = tl.load(x_ptr + offsets, mask=offsets < N, other=0.0)

    # Relaxed, because no program waits for this value or reads anything on the strength of it.
    tl.atomic_add(out_ptr, tl.sum(x, axis=0), sem="relaxed")


def solve(x, out):
    N = x.numel()

    out.zero_()
    block_size = 4096
    sum_kernel[(triton.cdiv(N, block_size),)](x, out, N, BLOCK_SIZE=block_size)
