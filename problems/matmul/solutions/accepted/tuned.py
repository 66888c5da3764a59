"""A matrix product for the leaderboard.

Hopper's tensor cores read their operands straight from shared memory, and TF32 operands only if the inner
axis is the contiguous one. A is laid out that way, and B is not, so the simple kernel turns every tile of B
in registers, once for each row of tiles. Turning all of B once moves only 128 MiB at the timed size. After
that, tiles go from memory to the tensor cores without passing through a register.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def transpose_kernel(b_ptr, turned_ptr, K, N, BLOCK: tl.constexpr):
    columns = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[None, :]
    inner = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[:, None]
    mask = (inner < K) & (columns < N)

    tile = tl.load(b_ptr + inner * N + columns, mask=mask)
    tl.store(turned_ptr + columns * K + inner, tile, mask=mask)


@triton.jit
def matmul_kernel(
    a_ptr,
    turned_ptr,
    out_ptr,
    M,
    N,
    K,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    GROUP: tl.constexpr,
):
    # Programs start in the order of their numbers. If those that run together cover a square of the output,
    # and not a strip, they share more of A and B in the L2 cache.
    tiles_m, tiles_n = tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N)
    number = tl.program_id(0)
    tile_m, tile_n = tl.swizzle2d(number // tiles_n, number % tiles_n, tiles_m, tiles_n, GROUP)

    rows = tile_m * BLOCK_M + tl.arange(0, BLOCK_M)
    columns = tile_n * BLOCK_N + tl.arange(0, BLOCK_N)
    inner = tl.arange(0, BLOCK_K)[None, :]

    # Rows and columns past the edge wrap round, and the store drops them. So the loop masks only one axis.
    a_ptrs = a_ptr + (rows % M)[:, None] * K + inner
    b_ptrs = turned_ptr + (columns % N)[:, None] * K + inner

    total = tl.zeros((BLOCK_M, BLOCK_N), dtype=tl.float32)
    for start in range(0, K, BLOCK_K):
        a = tl.load(a_ptrs + start, mask=inner < K - start, other=0.0)
        b = tl.load(b_ptrs + start, mask=inner < K - start, other=0.0)
        total = tl.dot(a, b.T, total)

    out_mask = (rows[:, None] < M) & (columns[None, :] < N)
    tl.store(out_ptr + rows[:, None] * N + columns[None, :], total, mask=out_mask)


def solve(A, B, out):
    M, K = A.shape
    N = B.shape[1]

    turned = torch.empty((N, K), dtype=B.dtype, device=B.device)
    transpose_kernel[(triton.cdiv(N, 64), triton.cdiv(K, 64))](B, turned, K, N, BLOCK=64, num_warps=8)

    # A tile of 128 x 256 takes half of a multiprocessor's registers, and does 43 operations for each byte.
    # Its operands take 48 KiB a step, and four steps are in flight. That pays only for a large product.
    room = torch.cuda.get_device_properties(A.device).shared_memory_per_block_optin
    if M * N >= 2048 * 2048 and room >= 200 * 1024:
        block_m, block_n, warps, stages = 128, 256, 8, 4
    else:
        block_m, block_n, warps, stages = 64, 128, 4, 3

    grid = (triton.cdiv(M, block_m) * triton.cdiv(N, block_n),)
    matmul_kernel[grid](
        A, turned, out, M, N, K, block_m, block_n, BLOCK_K=32, GROUP=8, num_warps=warps, num_stages=stages
    )
