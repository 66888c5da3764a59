import triton
import triton.language as tl


@triton.jit
def matmul_kernel(
    a_ptr,
    b_ptr,
    out_ptr,
    M,
    N,
    K,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    SLICE_K: tl.constexpr,
):
    # For one tile of the output and one slice of K:
    # 1. Add up the products of the tiles of A and B in the slice.
    # 2. Combine that with the other slices' parts.
    pass


def solve(A, B, out):
    M, K = A.shape
    N = B.shape[1]

    block_m, block_n, slice_k = 64, 64, 512
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n), triton.cdiv(K, slice_k))
    matmul_kernel[grid](A, B, out, M, N, K, BLOCK_M=block_m, BLOCK_N=block_n, BLOCK_K=32, SLICE_K=slice_k)
