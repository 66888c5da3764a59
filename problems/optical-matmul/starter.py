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
    a_lo,
    a_hi,
    b_lo,
    b_hi,
    lut_min,
    levels,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    # For one tile of one batch's output, and each step along K:
    # 1. Load a tile of a and one of b.
    # 2. Quantise both, and apply the floor to b.
    # 3. Add their product to a float32 accumulator.
    pass


def solve(a, b, a_lo, a_hi, b_lo, b_hi, lut_min, levels, out):
    B, M, K = a.shape
    N = b.shape[2]

    block_m, block_n, block_k = 64, 64, 32
    matmul_kernel[(triton.cdiv(M, block_m), triton.cdiv(N, block_n), B)](
        a, b, out, M, N, K, a_lo, a_hi, b_lo, b_hi, lut_min, levels, block_m, block_n, block_k
    )
