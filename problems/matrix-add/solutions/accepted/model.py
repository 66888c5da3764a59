"""Matrix addition. Each program adds one tile."""

import triton
import triton.language as tl


@triton.jit
def add_kernel(a_ptr, b_ptr, out_ptr, M, N, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)
    columns = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)

    # A column of row indices and a row of column indices broadcast to a tile.
    offsets = rows[:, None] * N + columns[None, :]
    mask = (rows[:, None] < M) & (columns[None, :] < N)

    a = tl.load(a_ptr + offsets, mask=mask)
    b = tl.load(b_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, a + b, mask=mask)


def solve(A, B, out):
    M, N = A.shape

    # A wide tile, because only the elements of a row are neighbours in memory.
    block_m, block_n = 8, 128
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n))
    add_kernel[grid](A, B, out, M, N, BLOCK_M=block_m, BLOCK_N=block_n)
