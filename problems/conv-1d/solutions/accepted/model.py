"""A 1D convolution. A program owns a block of outputs, and adds a shifted block of x for each tap."""

import triton
import triton.language as tl


@triton.jit
def conv_kernel(x_ptr, kernel_ptr, out_ptr, length, kN, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)

    # The whole window of a valid output lies within the signal, so this guards the loads too.
    mask = offsets < length

    total = tl.zeros((BLOCK_SIZE,), tl.float32)
    for tap in range(kN):
        total += tl.load(x_ptr + offsets + tap, mask=mask) * tl.load(kernel_ptr + tap)

    tl.store(out_ptr + offsets, total, mask=mask)


def solve(x, kernel, out):
    length, kN = out.numel(), kernel.numel()

    block_size = 1024
    conv_kernel[(triton.cdiv(length, block_size),)](x, kernel, out, length, kN, BLOCK_SIZE=block_size)
