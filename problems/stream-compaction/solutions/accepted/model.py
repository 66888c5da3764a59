"""Stream compaction. Each program ranks what it keeps, and reserves room for it with one atomic."""

import triton
import triton.language as tl


@triton.jit
def compact_kernel(x_ptr, out_ptr, count_ptr, N, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    x = tl.load(x_ptr + offsets, mask=offsets < N, other=0.0)
    keep = x > 0

    flags = keep.to(tl.int32)
    ranks = tl.cumsum(flags) - flags

    # The atomic returns what the count was before, so the slots from there on are this program's.
    start = tl.atomic_add(count_ptr, tl.sum(flags), sem="relaxed")
    tl.store(out_ptr + start + ranks, x, mask=keep)


def solve(x, out, count):
    N = x.numel()

    count.zero_()
    block_size = 2048
    compact_kernel[(triton.cdiv(N, block_size),)](x, out, count, N, BLOCK_SIZE=block_size)
