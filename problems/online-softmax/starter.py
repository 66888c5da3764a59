import triton
import triton.language as tl


@triton.jit
def softmax_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    # For this program's row, BLOCK_SIZE columns at a time:
    # 1. Find the maximum and the sum of exponentials in one loop.
    # 2. Store the weights in a second loop.
    pass


def solve(x, out):
    M, N = x.shape

    softmax_kernel[(M,)](x, out, N, BLOCK_SIZE=4096, num_warps=8)
