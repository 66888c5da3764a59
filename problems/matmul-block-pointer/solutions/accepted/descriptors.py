"""The same product with tensor descriptors, which check every edge and pad with zeros."""

import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def matmul_kernel(
    a_tiles, b_tiles, out_tiles, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr
):
    row = tl.program_id(0) * BLOCK_M
    column = tl.program_id(1) * BLOCK_N

    total = tl.zeros((BLOCK_M, BLOCK_N), dtype=tl.float32)
    for start in range(0, K, BLOCK_K):
        total += tl.dot(a_tiles.load([row, start]), b_tiles.load([start, column]))

    out_tiles.store([row, column], total)


def solve(A, B, out):
    M, K = A.shape
    N = B.shape[1]

    block_m, block_n, block_k = 64, 64, 32
    a_tiles = TensorDescriptor.from_tensor(A, [block_m, block_k])
    b_tiles = TensorDescriptor.from_tensor(B, [block_k, block_n])
    out_tiles = TensorDescriptor.from_tensor(out, [block_m, block_n])

    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n))
    matmul_kernel[grid](a_tiles, b_tiles, out_tiles, K, BLOCK_M=block_m, BLOCK_N=block_n, BLOCK_K=block_k)
