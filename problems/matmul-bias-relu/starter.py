import triton
import triton.language as tl


@triton.jit
def linear_kernel(
    a_ptr,
    b_ptr,
    bias_ptr,
    out_ptr,
    M,
    N,
    K,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    # For one BLOCK_M x BLOCK_N tile of the output:
    # 1. Add up the products of the tiles of A and B.
    # 2. Add the bias and apply the ReLU.
    # 3. Store the tile.
    pass


def solve(A, B, bias, out):
    M, K = A.shape
    N = B.shape[1]

    block_m, block_n = 64, 64
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n))
    linear_kernel[grid](A, B, bias, out, M, N, K, BLOCK_M=block_m, BLOCK_N=block_n, BLOCK_K=32)
