"""A float16 product for the leaderboard: a persistent kernel whose tiles are moved by the TMA.

A descriptor pads a load that crosses an edge with zeros, and clips a store, so nothing is masked. On a card
without a TMA, Triton turns the descriptors into ordinary loads and stores.
"""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def corner(number, tiles_m, tiles_n, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr):
    """Tiles are numbered down bands of 8 rows, so those in work at one time share their operands."""
    tile_m, tile_n = tl.swizzle2d(number // tiles_n, number % tiles_n, tiles_m, tiles_n, 8)
    return tile_m * BLOCK_M, tile_n * BLOCK_N


# No address depends on the sizes' alignment, so one compilation can serve them all.
@triton.jit(do_not_specialize=["M", "N", "K"])
def matmul_kernel(
    a_tiles, b_tiles, out_tiles, M, N, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr
):
    tiles_m, tiles_n = tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N)
    steps = tl.cdiv(K, BLOCK_K)

    # Flattened, the two loops are one pipeline: the next tile's operands arrive while this one is stored.
    # The loads then run ahead of the stores, so each side counts its own tiles.
    finished = tl.program_id(0) - tl.num_programs(0)
    for number in tl.range(tl.program_id(0), tiles_m * tiles_n, tl.num_programs(0), flatten=True):
        row, column = corner(number, tiles_m, tiles_n, BLOCK_M, BLOCK_N)
        total = tl.zeros((BLOCK_M, BLOCK_N), dtype=tl.float32)
        for step in range(steps):
            total = tl.dot(a_tiles.load([row, step * BLOCK_K]), b_tiles.load([step * BLOCK_K, column]), total)

        finished += tl.num_programs(0)
        out_row, out_column = corner(finished, tiles_m, tiles_n, BLOCK_M, BLOCK_N)
        out_tiles.store([out_row, out_column], total.to(tl.float16))


def solve(A, B, out):
    M, K = A.shape
    N = B.shape[1]

    # Three steps of the large tile's operands take 144 KiB of shared memory, and its result 64 KiB more.
    card = torch.cuda.get_device_properties(A.device)
    if card.shared_memory_per_block_optin >= 216 * 1024:
        block_m, block_n, block_k, warps, resident = 128, 256, 64, 8, 1
    else:
        block_m, block_n, block_k, warps, resident = 128, 64, 32, 4, 2

    a_tiles = TensorDescriptor.from_tensor(A, [block_m, block_k])
    b_tiles = TensorDescriptor.from_tensor(B, [block_k, block_n])
    out_tiles = TensorDescriptor.from_tensor(out, [block_m, block_n])

    tiles = triton.cdiv(M, block_m) * triton.cdiv(N, block_n)
    matmul_kernel[(min(tiles, resident * card.multi_processor_count),)](
        a_tiles, b_tiles, out_tiles, M, N, K, block_m, block_n, block_k, num_warps=warps, num_stages=3
    )
