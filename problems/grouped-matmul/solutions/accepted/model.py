"""A grouped product. Each program finds its group from the offsets, and then computes an ordinary tile."""

import triton
import triton.language as tl

MAX_GROUPS = tl.constexpr(64)


@triton.jit
def grouped_kernel(
    x_ptr,
    weights_ptr,
    offsets_ptr,
    out_ptr,
    G,
    N,
    K,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    groups = tl.arange(0, MAX_GROUPS)
    starts = tl.load(offsets_ptr + groups, mask=groups < G, other=0)
    ends = tl.load(offsets_ptr + groups + 1, mask=groups < G, other=0)
    tiles = tl.cdiv(ends - starts, BLOCK_M)

    # The groups before this tile's are those whose tiles have all gone by. Empty ones are among them.
    tile = tl.program_id(1)
    before = tl.cumsum(tiles, axis=0) <= tile
    group = tl.sum(before.to(tl.int32), axis=0)
    if group >= G:
        return

    tile_in_group = tile - tl.sum(tl.where(before, tiles, 0), axis=0)
    rows = tl.load(offsets_ptr + group) + tile_in_group * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    in_group = rows < tl.load(offsets_ptr + group + 1)
    columns = tl.program_id(0) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    weights_ptr += group * K * N

    total = tl.zeros((BLOCK_M, BLOCK_N), dtype=tl.float32)
    for start in range(0, K, BLOCK_K):
        across = start + tl.arange(0, BLOCK_K)[None, :]
        down = start + tl.arange(0, BLOCK_K)[:, None]
        x = tl.load(x_ptr + rows * K + across, mask=in_group & (across < K), other=0.0)
        w = tl.load(weights_ptr + down * N + columns, mask=(down < K) & (columns < N), other=0.0)
        total = tl.dot(x, w, total)

    tl.store(out_ptr + rows * N + columns, total, mask=in_group & (columns < N))


def solve(x, weights, offsets, out):
    M = x.shape[0]
    G, K, N = weights.shape

    # Each group wastes less than one tile, so this is enough whatever the offsets are.
    block_m, block_n = 64, 128
    grid = (triton.cdiv(N, block_n), triton.cdiv(M, block_m) + G)
    grouped_kernel[grid](x, weights, offsets, out, G, N, K, block_m, block_n, BLOCK_K=32, num_warps=8)
