import triton
import triton.language as tl


@triton.jit
def gemv_kernel(a_ptr, x_ptr, out_ptr, M, N, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr):
    # For BLOCK_M rows of A:
    # 1. Walk along the columns, BLOCK_N at a time, and add up the products with x.
    # 2. Store one total for each row.
    pass


def solve(A, x, out):
    M, N = A.shape

    block_m = 4
    gemv_kernel[(triton.cdiv(M, block_m),)](A, x, out, M, N, BLOCK_M=block_m, BLOCK_N=512)
