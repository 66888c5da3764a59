import triton
import triton.language as tl


@triton.jit
def matmul_kernel(
    a_ptr, b_ptr, out_ptr, M, N, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr
):
    # 1. Turn this program's number into a tile of the output.
    # 2. Walk along K, and add the products of float16 tiles to a float32 total.
    # 3. Store the total.
    pass


def solve(A, B, out):
    M, K = A.shape
    N = B.shape[1]

    block_m, block_n = 128, 128
    grid = (triton.cdiv(M, block_m) * triton.cdiv(N, block_n),)
    matmul_kernel[grid](A, B, out, M, N, K, block_m, block_n, BLOCK_K=32, num_warps=8, num_stages=4)
