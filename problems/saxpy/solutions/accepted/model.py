"""SAXPY. The number a comes with the launch, so only the vectors are loaded."""

import triton
import triton.language as tl


@triton.jit
def saxpy_kernel(a, x_ptr, y_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    mask = offsets < N

    x = tl.load(x_ptr + offsets, mask=mask)
    y = tl.load(y_ptr + offsets, mask=mask)

    # A scalar broadcasts over the block. The compiler makes one instruction of the product and the sum.
    tl.store(out_ptr + offsets, a * x + y, mask=mask)


def solve(a, x, y, out):
    N = x.numel()

    block_size = 1024
    saxpy_kernel[(triton.cdiv(N, block_size),)](a, x, y, out, N, BLOCK_SIZE=block_size)
