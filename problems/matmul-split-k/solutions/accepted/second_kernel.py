"""Split-K without atomics: a second kernel adds the parts, in the same order on every run."""

import torch
import triton
import triton.language as tl


@triton.jit
def matmul_kernel(
    a_ptr,
    b_ptr,
    parts_ptr,
    M,
    N,
    K,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    SLICE_K: tl.constexpr,
):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)
    columns = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)
    first = tl.program_id(2) * SLICE_K
    end = tl.minimum(first + SLICE_K, K)

    total = tl.zeros((BLOCK_M, BLOCK_N), dtype=tl.float32)
    for start in range(first, end, BLOCK_K):
        inner = start + tl.arange(0, BLOCK_K)
        a_mask = (rows[:, None] < M) & (inner[None, :] < end)
        b_mask = (inner[:, None] < end) & (columns[None, :] < N)
        a = tl.load(a_ptr + rows[:, None] * K + inner[None, :], mask=a_mask, other=0.0)
        b = tl.load(b_ptr + inner[:, None] * N + columns[None, :], mask=b_mask, other=0.0)
        total += tl.dot(a, b)

    out_mask = (rows[:, None] < M) & (columns[None, :] < N)
    tl.store(
        parts_ptr + tl.program_id(2) * M * N + rows[:, None] * N + columns[None, :], total, mask=out_mask
    )


@triton.jit
def sum_kernel(parts_ptr, out_ptr, size, slices, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)

    total = tl.zeros((BLOCK_SIZE,), dtype=tl.float32)
    for part in range(slices):
        total += tl.load(parts_ptr + part * size + offsets, mask=offsets < size, other=0.0)

    tl.store(out_ptr + offsets, total, mask=offsets < size)


def solve(A, B, out):
    M, K = A.shape
    N = B.shape[1]

    block_m, block_n, slice_k = 64, 64, 512
    slices = triton.cdiv(K, slice_k)
    parts = torch.empty((slices, M, N), dtype=torch.float32, device=A.device)

    grid = (triton.cdiv(M, block_m), triton.cdiv(N, block_n), slices)
    matmul_kernel[grid](A, B, parts, M, N, K, BLOCK_M=block_m, BLOCK_N=block_n, BLOCK_K=32, SLICE_K=slice_k)
    sum_kernel[(triton.cdiv(M * N, 256),)](parts, out, M * N, slices, BLOCK_SIZE=256)
