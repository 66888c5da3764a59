import triton
import triton.language as tl


@triton.jit
def histogram_kernel(values_ptr, counts_ptr, N, BINS: tl.constexpr, SHARE: tl.constexpr):
    # 1. Count this program's SHARE values, a block at a time, into BINS private counters.
    # 2. Add those to counts.
    pass


def solve(values, counts):
    N = values.numel()

    # counts does not start at zero: clear it here, with counts.zero_().
    share = 16384
    histogram_kernel[(triton.cdiv(N, share),)](values, counts, N, BINS=256, SHARE=share)
