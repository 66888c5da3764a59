import triton
import triton.language as tl


@triton.jit
def add_kernel(a_ptr, b_ptr, out_ptr, M, N, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr):
    # 1. Compute this program's BLOCK_M row indices and BLOCK_N column indices.
    # 2. Combine them into a tile of offsets, and a mask for both edges.
    # 3. Load A and B, and store their sum.
    pass


def solve(A, B, out):
    M, N = A.shape

    # A wide tile, because only the elements of a row are neighbours in memory.
    block_m, block_n = 8, 128
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n))
    add_kernel[grid](A, B, out, M, N, BLOCK_M=block_m, BLOCK_N=block_n)
