import triton
import triton.language as tl


# Decorate this kernel with triton.autotune.
@triton.jit
def matmul_kernel(
    a_ptr, b_ptr, out_ptr, M, N, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr
):
    # One BLOCK_M x BLOCK_N tile of A @ B, right for any block sizes.
    pass


def solve(A, B, out):
    M, K = A.shape
    N = B.shape[1]

    # Leave the block sizes to the tuner, and make the grid follow its choice.
    grid = (triton.cdiv(M, 64), triton.cdiv(N, 64))
    matmul_kernel[grid](A, B, out, M, N, K, BLOCK_M=64, BLOCK_N=64, BLOCK_K=32)
