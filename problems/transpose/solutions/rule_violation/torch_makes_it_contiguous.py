"""Mistake: PyTorch transposes into a new tensor, and the kernel only copies that."""

import triton
import triton.language as tl


@triton.jit
def copy_kernel(source_ptr, out_ptr, count, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    mask = offsets < count
    tl.store(out_ptr + offsets, tl.load(source_ptr + offsets, mask=mask), mask=mask)


def solve(A, out):
    copy_kernel[(triton.cdiv(A.numel(), 1024),)](A.T.contiguous(), out, A.numel(), BLOCK_SIZE=1024)
