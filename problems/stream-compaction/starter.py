import triton
import triton.language as tl


@triton.jit
def compact_kernel(x_ptr, out_ptr, count_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Load this program's block, and rank its positive elements.
    # 2. Reserve a stretch of out for them.
    # 3. Store them there.
    pass


def solve(x, out, count):
    N = x.numel()

    # count does not start at zero: clear it here, with count.zero_().
    block_size = 2048
    compact_kernel[(triton.cdiv(N, block_size),)](x, out, count, N, BLOCK_SIZE=block_size)
