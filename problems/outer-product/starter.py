import triton
import triton.language as tl


@triton.jit
def outer_kernel(a_ptr, b_ptr, out_ptr, M, N, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr):
    # 1. Compute the row and column indices of this program's tile of out.
    # 2. Load a at those rows, and b at those columns.
    # 3. Broadcast the two to a tile of products, and store it.
    pass


def solve(a, b, out):
    M, N = out.shape

    block_m, block_n = 32, 128
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n))
    outer_kernel[grid](a, b, out, M, N, BLOCK_M=block_m, BLOCK_N=block_n)
