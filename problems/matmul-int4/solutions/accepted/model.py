"""A product with 4-bit weights, which become float16 only in registers."""

import triton
import triton.language as tl

GROUP = tl.constexpr(128)


@triton.jit
def matmul_kernel(
    x_ptr, packed_ptr, scales_ptr, zeros_ptr, out_ptr, M, N, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr
):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)
    inside = columns < N
    groups, row_bytes = tl.cdiv(K, GROUP), K // 2

    total = tl.zeros((BLOCK_M, BLOCK_N), dtype=tl.float32)
    for group in range(groups):
        inner = group * GROUP + tl.arange(0, GROUP)[None, :]
        x = tl.load(x_ptr + rows * K + inner, mask=(rows < M) & (inner < K), other=0.0)

        # Padding does not unpack to a weight of zero, but it meets the zeros in x.
        pairs = group * (GROUP // 2) + tl.arange(0, GROUP // 2)[None, :]
        packed_mask = inside[:, None] & (pairs < row_bytes)
        packed = tl.load(packed_ptr + columns[:, None] * row_bytes + pairs, mask=packed_mask, other=0)
        codes = tl.interleave(packed & 15, packed >> 4)

        zero = tl.load(zeros_ptr + columns * groups + group, mask=inside, other=0)
        scale = tl.load(scales_ptr + columns * groups + group, mask=inside, other=0.0)

        # These small integers are exact in float16. The scale is the whole group's, so it can wait.
        steps = codes.to(tl.float16) - zero[:, None].to(tl.float16)
        total += tl.dot(x, steps.T) * scale[None, :]

    tl.store(out_ptr + rows * N + columns[None, :], total, mask=(rows < M) & inside[None, :])


def solve(x, packed, scales, zeros, out):
    M, K = x.shape
    N = packed.shape[0]

    # With so few rows, only narrow tiles give enough programs to keep the memory busy.
    block_m, block_n = 16, 32
    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n))
    matmul_kernel[grid](x, packed, scales, zeros, out, M, N, K, BLOCK_M=block_m, BLOCK_N=block_n)
