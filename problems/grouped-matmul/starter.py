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
    # 1. From the offsets, find the group and the rows of tile number tl.program_id(1).
    # 2. Return if there is no such tile.
    # 3. Multiply those rows by the group's weights, for the columns of tile number tl.program_id(0).
    pass


def solve(x, weights, offsets, out):
    M = x.shape[0]
    G, K, N = weights.shape

    block_m, block_n = 64, 128
    grid = (triton.cdiv(N, block_n), triton.cdiv(M, block_m))  # Are these enough tiles of rows?
    grouped_kernel[grid](x, weights, offsets, out, G, N, K, block_m, block_n, BLOCK_K=32, num_warps=8)
