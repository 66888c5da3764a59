"""Dropout with a given mask. Only the bounds decide what is stored, and the mask decides its value."""

import triton
import triton.language as tl


@triton.jit
def dropout_kernel(x_ptr, mask_ptr, out_ptr, scale, N, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    in_bounds = offsets < N

    x = tl.load(x_ptr + offsets, mask=in_bounds)
    keep = tl.load(mask_ptr + offsets, mask=in_bounds)

    # A dropped element is written too, as zero.
    tl.store(out_ptr + offsets, x * keep * scale, mask=in_bounds)


def solve(x, mask, out, p):
    N = x.numel()

    block_size = 1024
    dropout_kernel[(triton.cdiv(N, block_size),)](x, mask, out, 1 / (1 - p), N, BLOCK_SIZE=block_size)
