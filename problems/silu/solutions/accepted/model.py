"""SiLU, in the form in which an overflow gives the right answer."""

import triton
import triton.language as tl


@triton.jit
def silu_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    mask = offsets < N
    x = tl.load(x_ptr + offsets, mask=mask)

    # Below about -88 the denominator is infinite, and the quotient is zero, as it should be.
    tl.store(out_ptr + offsets, x / (1.0 + tl.exp(-x)), mask=mask)


def solve(x, out):
    N = x.numel()

    block_size = 1024
    silu_kernel[(triton.cdiv(N, block_size),)](x, out, N, BLOCK_SIZE=block_size)
