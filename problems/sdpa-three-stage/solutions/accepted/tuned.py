"""Three-stage attention for the leaderboard.

The work is so small that the time is latency: each kernel's start, and each load that waits for another.
So no kernel loops, every stage has enough programs to fill the GPU, and all sizes are compiled in.
"""

import math

import torch
import triton
import triton.language as tl


@triton.jit
def inside(indices, SIZE: tl.constexpr, BLOCK: tl.constexpr):
    # Where the blocks divide the size, this is true at compile time, and the mask costs nothing.
    return (indices < SIZE) | (SIZE % BLOCK == 0)


@triton.jit
def scores_kernel(
    q_ptr,
    k_ptr,
    scores_ptr,
    SCALE: tl.constexpr,
    M: tl.constexpr,
    N: tl.constexpr,
    D: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_D: tl.constexpr,
):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    keys = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)
    features = tl.arange(0, BLOCK_D)[None, :]
    has_row, has_key = inside(rows, M, BLOCK_M), inside(keys, N, BLOCK_N)

    q = tl.load(q_ptr + rows * D + features, mask=has_row & (features < D), other=0.0)
    k = tl.load(k_ptr + keys[:, None] * D + features, mask=has_key[:, None] & (features < D), other=0.0)
    scores = tl.dot(q, tl.trans(k)) * SCALE
    tl.store(scores_ptr + rows * N + keys[None, :], scores, mask=has_row & has_key[None, :])


@triton.jit
def softmax_kernel(
    scores_ptr,
    v_ptr,
    weights_ptr,
    half_v_ptr,
    out_ptr,
    M: tl.constexpr,
    N: tl.constexpr,
    D: tl.constexpr,
    ROWS: tl.constexpr,
    BLOCK_N: tl.constexpr,
):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    keys = tl.arange(0, BLOCK_N)[None, :]
    features = tl.arange(0, D)[None, :]
    has_row = inside(rows, M, ROWS) if M >= N else rows < M
    has_value = inside(rows, N, ROWS) if N >= M else rows < N

    # V comes from memory while this stage waits for its scores anyway. The last stage finds it in the cache.
    v = tl.load(v_ptr + rows * D + features, mask=has_value)
    scores = tl.load(scores_ptr + rows * N + keys, mask=has_row & (keys < N), other=0.0)
    scores = tl.where(keys < N, scores, -float("inf"))

    weights = tl.exp2(scores - tl.max(scores, axis=1, keep_dims=True))
    weights *= 1 / tl.sum(weights, axis=1, keep_dims=True)

    # float16 has the precision of TF32 in half the bytes. It needs V to stay below 65,504.
    tl.store(weights_ptr + rows * N + keys, weights.to(tl.float16), mask=has_row & (keys < N))
    tl.store(half_v_ptr + rows * D + features, v.to(tl.float16), mask=has_value)
    tl.store(out_ptr + rows * D + features, 0.0, mask=has_row)


@triton.jit
def output_kernel(
    weights_ptr,
    v_ptr,
    out_ptr,
    M: tl.constexpr,
    N: tl.constexpr,
    D: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_D: tl.constexpr,
):
    # The keys are split among programs, which add their parts to the zeros that the softmax left.
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    keys = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)
    features = tl.arange(0, BLOCK_D)[None, :]
    has_row, has_key = inside(rows, M, BLOCK_M), inside(keys, N, BLOCK_N)

    weights = tl.load(weights_ptr + rows * N + keys[None, :], mask=has_row & has_key[None, :], other=0.0)
    v = tl.load(v_ptr + keys[:, None] * D + features, mask=has_key[:, None] & (features < D), other=0.0)
    part = tl.dot(weights, v)
    tl.atomic_add(out_ptr + rows * D + features, part, mask=has_row & (features < D), sem="relaxed")


def solve(Q, K, V, out):
    M, D = Q.shape
    N = K.shape[0]
    scores = torch.empty((M, N), dtype=torch.float32, device=Q.device)
    weights = torch.empty_like(scores, dtype=torch.float16)
    half_v = torch.empty_like(V, dtype=torch.float16)

    # With log2(e) in the scale, the softmax can use exp2, which is one instruction.
    scale = math.log2(math.e) / math.sqrt(D)
    block_d = max(16, D)

    grid = (triton.cdiv(M, 64), triton.cdiv(N, 32))
    scores_kernel[grid](Q, K, scores, scale, M, N, D, BLOCK_M=64, BLOCK_N=32, BLOCK_D=block_d, num_warps=8)

    grid = (triton.cdiv(max(M, N), 2),)
    softmax_kernel[grid](scores, V, weights, half_v, out, M, N, D, ROWS=2, BLOCK_N=triton.next_power_of_2(N))

    grid = (triton.cdiv(M, 16), triton.cdiv(N, 128))
    output_kernel[grid](weights, half_v, out, M, N, D, BLOCK_M=16, BLOCK_N=128, BLOCK_D=block_d, num_warps=8)
