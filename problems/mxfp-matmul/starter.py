import triton
import triton.language as tl

# Exponent bits and mantissa bits.
FORMATS = {"e4m3": (4, 3), "e5m2": (5, 2), "e2m3": (2, 3), "e3m2": (3, 2), "e2m1": (2, 1)}


@triton.jit
def matmul_kernel(
    a_codes_ptr,
    a_scales_ptr,
    b_codes_ptr,
    b_scales_ptr,
    out_ptr,
    M,
    N,
    K,
    EXPONENT_BITS: tl.constexpr,
    MANTISSA_BITS: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
):
    # For one tile of out, and each block of 32 along K:
    # 1. Load and decode the codes of both matrices, and load their scales.
    # 2. Add the scaled product to a float32 accumulator.
    pass


def solve(a_codes, a_scales, b_codes, b_scales, fmt, out):
    M, K = a_codes.shape
    N = b_codes.shape[0]

    block_m, block_n = 64, 64
    matmul_kernel[(triton.cdiv(M, block_m), triton.cdiv(N, block_n))](
        a_codes, a_scales, b_codes, b_scales, out, M, N, K, *FORMATS[fmt], BLOCK_M=block_m, BLOCK_N=block_n
    )
