import triton
import triton.language as tl


@triton.jit
def transpose_kernel(a_ptr, out_ptr, M, N, BLOCK: tl.constexpr):
    # 1. Compute the row and column indices of this program's tile of A.
    # 2. Load the tile, masked on both axes.
    # 3. Store it at its transposed place in out.
    pass


def solve(A, out):
    M, N = A.shape

    block = 64
    transpose_kernel[(triton.cdiv(M, block), triton.cdiv(N, block))](A, out, M, N, BLOCK=block)
