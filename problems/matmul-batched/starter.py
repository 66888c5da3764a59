import triton
import triton.language as tl


@triton.jit
def batched_kernel(
    a_ptr,
    b_ptr,
    out_ptr,
    M,
    N,
    K,
    a_strides,
    b_strides,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    # The strides are tuples of three, in elements.
    # 1. Move the pointers to this program's batch.
    # 2. Compute one tile of that product, with addresses made from the strides.
    pass


def solve(A, B, out):
    L, M, K = A.shape
    N = B.shape[2]

    block_m, block_n = 64, 128
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n), L)
    batched_kernel[grid](
        A, B, out, M, N, K, A.stride(), B.stride(), block_m, block_n, BLOCK_K=32, num_warps=8
    )
