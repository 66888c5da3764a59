"""GELU with the error function. The arithmetic hides behind the wait for memory."""

import triton
import triton.language as tl


@triton.jit
def gelu_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    mask = offsets < N
    x = tl.load(x_ptr + offsets, mask=mask)

    # The constant is 1 / sqrt(2): a product is cheaper than a division.
    probability = 0.5 * (1.0 + tl.erf(x * 0.7071067811865476))
    tl.store(out_ptr + offsets, x * probability, mask=mask)


def solve(x, out):
    N = x.numel()

    block_size = 1024
    gelu_kernel[(triton.cdiv(N, block_size),)](x, out, N, BLOCK_SIZE=block_size)
