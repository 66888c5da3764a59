import triton
import triton.language as tl


@triton.jit
def silu_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Compute this program's offsets, and which of them are below N.
    # 2. Load x, and store it times its sigmoid, in a form that never gives NaN.
    pass


def solve(x, out):
    N = x.numel()

    block_size = 1024
    silu_kernel[(triton.cdiv(N, block_size),)](x, out, N, BLOCK_SIZE=block_size)
