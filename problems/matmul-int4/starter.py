import triton
import triton.language as tl

GROUP = tl.constexpr(128)


@triton.jit
def matmul_kernel(
    x_ptr, packed_ptr, scales_ptr, zeros_ptr, out_ptr, M, N, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr
):
    # For one BLOCK_M x BLOCK_N tile of the output, and each group along K:
    # 1. Load the group's bytes, and split them into codes. Subtract the zero points, which are
    #    unsigned like the codes, although the difference can be negative.
    # 2. Multiply by the tile of x, scale the product, and add it to a float32 total.
    pass


def solve(x, packed, scales, zeros, out):
    M, K = x.shape
    N = packed.shape[0]

    block_m, block_n = 16, 32
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n))
    matmul_kernel[grid](x, packed, scales, zeros, out, M, N, K, BLOCK_M=block_m, BLOCK_N=block_n)
