"""One kernel, whose programs add their totals to the output atomically."""

import triton
import triton.language as tl


@triton.jit
def dot_kernel(a_ptr, b_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    a = tl.load(a_ptr + offsets, mask=offsets < N, other=0.0)
    b = tl.load(b_ptr + offsets, mask=offsets < N, other=0.0)
    tl.atomic_add(out_ptr, tl.sum(a * b))


def solve(a, b, out):
    out.zero_()
    dot_kernel[(triton.cdiv(a.numel(), 1024),)](a, b, out, a.numel(), BLOCK_SIZE=1024)
