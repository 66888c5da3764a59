import triton
import triton.language as tl

BLOCK = tl.constexpr(128)


@triton.jit
def matmul_kernel(a_ptr, a_scales_ptr, b_ptr, b_scales_ptr, out_ptr, M, N, K, BLOCK_M: tl.constexpr):
    # For one BLOCK_M x BLOCK tile of the output, and each block along K:
    # 1. Multiply the FP8 tiles.
    # 2. Scale that product, and add it to a float32 total.
    pass


def solve(A, a_scales, B, b_scales, out):
    M, K = A.shape
    N = B.shape[0]

    block_m = 64
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, BLOCK.value))
    matmul_kernel[grid](A, a_scales, B, b_scales, out, M, N, K, BLOCK_M=block_m)
