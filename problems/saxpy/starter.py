import triton
import triton.language as tl


@triton.jit
def saxpy_kernel(a, x_ptr, y_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Compute this program's offsets, and which of them are below N.
    # 2. Load x and y, and store a * x + y.
    pass


def solve(a, x, y, out):
    N = x.numel()

    block_size = 1024
    saxpy_kernel[(triton.cdiv(N, block_size),)](a, x, y, out, N, BLOCK_SIZE=block_size)
