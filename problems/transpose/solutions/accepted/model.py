"""A transpose in square tiles, so that both the loads and the stores cover whole runs of memory."""

import triton
import triton.language as tl


@triton.jit
def transpose_kernel(a_ptr, out_ptr, M, N, BLOCK: tl.constexpr):
    # Each program owns one BLOCK x BLOCK tile of A.
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)

    a_mask = (rows[:, None] < M) & (columns[None, :] < N)
    tile = tl.load(a_ptr + rows[:, None] * N + columns[None, :], mask=a_mask)

    # The threads swap their elements through shared memory, so that the store is coalesced like the load.
    out_mask = (columns[:, None] < N) & (rows[None, :] < M)
    tl.store(out_ptr + columns[:, None] * M + rows[None, :], tl.trans(tile), mask=out_mask)


def solve(A, out):
    M, N = A.shape

    block = 64
    transpose_kernel[(triton.cdiv(M, block), triton.cdiv(N, block))](A, out, M, N, BLOCK=block)
