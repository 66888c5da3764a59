import triton
import triton.language as tl


@triton.jit
def matmul_kernel(
    a_ptr, b_ptr, out_ptr, M, N, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr
):
    # For one BLOCK_M x BLOCK_N tile of the output:
    # 1. Walk along K, and add up the products of a tile of A and a tile of B.
    # 2. Store the tile.
    pass


def solve(A, B, out):
    M, K = A.shape
    N = B.shape[1]

    block_m, block_n = 64, 64
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n))
    matmul_kernel[grid](A, B, out, M, N, K, BLOCK_M=block_m, BLOCK_N=block_n, BLOCK_K=32)
