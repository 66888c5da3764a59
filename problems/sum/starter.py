import triton
import triton.language as tl


@triton.jit
def sum_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Load this program's block, and add it up.
    # 2. Add that total to out, which the other programs are adding to as well.
    pass


def solve(x, out):
    N = x.numel()

    # out does not start at zero.
    block_size = 4096
    sum_kernel[(triton.cdiv(N, block_size),)](x, out, N, BLOCK_SIZE=block_size)
