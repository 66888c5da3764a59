"""An FP8 product. The tensor cores add up one block of raw products, and the scales go on that sum."""

import triton
import triton.language as tl

BLOCK = tl.constexpr(128)


@triton.jit
def matmul_kernel(a_ptr, a_scales_ptr, b_ptr, b_scales_ptr, out_ptr, M, N, K, BLOCK_M: tl.constexpr):
    # The tile is as wide as a block of B, so each step has a single scale on that side.
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    b_rows = columns[:, None]
    blocks = tl.cdiv(K, BLOCK)

    total = tl.zeros((BLOCK_M, BLOCK), dtype=tl.float32)
    for block in range(blocks):
        inner = block * BLOCK + tl.arange(0, BLOCK)[None, :]
        a = tl.load(a_ptr + rows * K + inner, mask=(rows < M) & (inner < K), other=0.0)
        b = tl.load(b_ptr + b_rows * K + inner, mask=(b_rows < N) & (inner < K), other=0.0)

        a_scale = tl.load(a_scales_ptr + rows * blocks + block, mask=rows < M, other=0.0)
        b_scale = tl.load(b_scales_ptr + tl.program_id(1) * blocks + block)
        total += tl.dot(a, b.T) * (a_scale * b_scale)

    tl.store(out_ptr + rows * N + columns[None, :], total, mask=(rows < M) & (columns[None, :] < N))


def solve(A, a_scales, B, b_scales, out):
    M, K = A.shape
    N = B.shape[0]

    block_m = 64
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, BLOCK.value))
    matmul_kernel[grid](A, a_scales, B, b_scales, out, M, N, K, BLOCK_M=block_m)
