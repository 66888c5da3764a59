import triton
import triton.language as tl


@triton.jit
def add_kernel(x_ptr, y_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Compute this program's BLOCK_SIZE offsets, and a mask for those below N.
    # 2. Load x and y, and store their sum.
    pass


def solve(x, y, out):
    N = x.numel()

    block_size = 1024
    add_kernel[(triton.cdiv(N, block_size),)](x, y, out, N, BLOCK_SIZE=block_size)
