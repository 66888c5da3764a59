"""ReLU. Every lane does the same work, whatever the sign of its element."""

import triton
import triton.language as tl


@triton.jit
def relu_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    mask = offsets < N

    # The mask says which lanes have an element. The sign changes only what they store.
    x = tl.load(x_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, tl.maximum(x, 0.0), mask=mask)


def solve(x, out):
    N = x.numel()

    block_size = 1024
    relu_kernel[(triton.cdiv(N, block_size),)](x, out, N, BLOCK_SIZE=block_size)
