"""A batch of products. Every address in the inputs comes from a stride, so any view will do."""

import triton
import triton.language as tl


@triton.jit
def batched_kernel(
    a_ptr,
    b_ptr,
    out_ptr,
    M,
    N,
    K,
    a_strides,
    b_strides,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    batch = tl.program_id(2)
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]

    # A broadcast operand has a batch stride of 0, so every batch lands on the same matrix.
    a_rows = a_ptr + batch * a_strides[0] + rows * a_strides[1]
    b_columns = b_ptr + batch * b_strides[0] + columns * b_strides[2]

    total = tl.zeros((BLOCK_M, BLOCK_N), dtype=tl.float32)
    for start in range(0, K, BLOCK_K):
        across = start + tl.arange(0, BLOCK_K)[None, :]
        down = start + tl.arange(0, BLOCK_K)[:, None]
        a = tl.load(a_rows + across * a_strides[2], mask=(rows < M) & (across < K), other=0.0)
        b = tl.load(b_columns + down * b_strides[1], mask=(down < K) & (columns < N), other=0.0)
        total = tl.dot(a, b, total)

    tl.store(out_ptr + (batch * M + rows) * N + columns, total, mask=(rows < M) & (columns < N))


def solve(A, B, out):
    L, M, K = A.shape
    N = B.shape[2]

    block_m, block_n = 64, 128
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n), L)
    batched_kernel[grid](
        A, B, out, M, N, K, A.stride(), B.stride(), block_m, block_n, BLOCK_K=32, num_warps=8
    )
