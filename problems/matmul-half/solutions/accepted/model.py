"""A matrix product with float16 operands and a float32 total."""

import triton
import triton.language as tl


@triton.jit
def matmul_kernel(
    a_ptr, b_ptr, out_ptr, M, N, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr
):
    # Programs go down a band of 8 rows of tiles before they move right, so neighbours share their operands.
    tiles_m, tiles_n = tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N)
    number = tl.program_id(0)
    tile_m, tile_n = tl.swizzle2d(number // tiles_n, number % tiles_n, tiles_m, tiles_n, 8)
    rows = tile_m * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tile_n * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]

    total = tl.zeros((BLOCK_M, BLOCK_N), dtype=tl.float32)
    for start in range(0, K, BLOCK_K):
        inner = start + tl.arange(0, BLOCK_K)
        a = tl.load(a_ptr + rows * K + inner[None, :], mask=(rows < M) & (inner[None, :] < K), other=0.0)
        b = tl.load(
            b_ptr + inner[:, None] * N + columns, mask=(inner[:, None] < K) & (columns < N), other=0.0
        )
        total = tl.dot(a, b, total)

    # The store rounds to float16, and nothing before it does.
    tl.store(out_ptr + rows * N + columns, total, mask=(rows < M) & (columns < N))


def solve(A, B, out):
    M, K = A.shape
    N = B.shape[1]

    block_m, block_n = 128, 128
    grid = (triton.cdiv(M, block_m) * triton.cdiv(N, block_n),)
    matmul_kernel[grid](A, B, out, M, N, K, block_m, block_n, BLOCK_K=32, num_warps=8, num_stages=4)
