"""A histogram. Each program counts its share of the values in private, and adds the totals to the output."""

import triton
import triton.language as tl


@triton.jit
def histogram_kernel(
    values_ptr, counts_ptr, N, BINS: tl.constexpr, SHARE: tl.constexpr, BLOCK_SIZE: tl.constexpr
):
    first = tl.program_id(0) * SHARE

    private = tl.zeros((BINS,), tl.int32)
    for start in range(first, tl.minimum(first + SHARE, N), BLOCK_SIZE):
        offsets = start + tl.arange(0, BLOCK_SIZE)
        mask = offsets < N
        values = tl.load(values_ptr + offsets, mask=mask)
        private += tl.histogram(values, BINS, mask=mask)

    tl.atomic_add(counts_ptr + tl.arange(0, BINS), private, mask=private > 0, sem="relaxed")


def solve(values, counts):
    N = values.numel()

    counts.zero_()
    share = 16384
    histogram_kernel[(triton.cdiv(N, share),)](values, counts, N, BINS=256, SHARE=share, BLOCK_SIZE=512)
