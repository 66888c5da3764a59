import triton
import triton.language as tl


@triton.jit
def logsumexp_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Loop over this program's row, keeping its maximum and its sum of exponentials so far.
    # 2. Store the maximum plus the logarithm of the sum.
    pass


def solve(x, out):
    M, N = x.shape
    logsumexp_kernel[(M,)](x, out, N, BLOCK_SIZE=2048)
