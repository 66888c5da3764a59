"""The outer product. Each program makes a whole tile from two short vectors."""

import triton
import triton.language as tl


@triton.jit
def outer_kernel(a_ptr, b_ptr, out_ptr, M, N, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)
    columns = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)

    a = tl.load(a_ptr + rows, mask=rows < M)
    b = tl.load(b_ptr + columns, mask=columns < N)

    # Each element of a serves a whole row of the tile, and each element of b a whole column.
    products = a[:, None] * b[None, :]
    mask = (rows[:, None] < M) & (columns[None, :] < N)
    tl.store(out_ptr + rows[:, None] * N + columns[None, :], products, mask=mask)


def solve(a, b, out):
    M, N = out.shape

    block_m, block_n = 32, 128
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n))
    outer_kernel[grid](a, b, out, M, N, BLOCK_M=block_m, BLOCK_N=block_n)
