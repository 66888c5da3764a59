"""FlashAttention for the leaderboard. It makes three changes to the simple kernel.

1. The products take float16, which has the precision of TF32 at twice its rate. Every program reads K and V,
   so they are converted once, beforehand. They must stay below 65,504.
2. The timed case has only 64 blocks of 128 queries, and an H100 has room for 264. So the keys are cut into
   four runs, each with programs of its own, and a last kernel merges their results.
3. A score costs 256 operations on the tensor cores, which take no longer than its one exponential. So each
   other instruction on a score counts: the scale goes into a multiply-add, and a mask only where needed.
"""

import math

import torch
import triton
import triton.language as tl

MAX_RUNS = 4


@triton.jit
def narrow_kernel(k_ptr, v_ptr, half_k_ptr, half_v_ptr, N, D, BLOCK_N: tl.constexpr, BLOCK_D: tl.constexpr):
    # The copies are padded with zeros to BLOCK_D features, so their rows are aligned and need no mask.
    keys = tl.program_id(0) * BLOCK_N + tl.arange(0, BLOCK_N)[:, None]
    features = tl.arange(0, BLOCK_D)[None, :]
    mask = (keys < N) & (features < D)

    k = tl.load(k_ptr + keys * D + features, mask=mask, other=0.0)
    v = tl.load(v_ptr + keys * D + features, mask=mask, other=0.0)
    tl.store(half_k_ptr + keys * BLOCK_D + features, k, mask=keys < N)
    tl.store(half_v_ptr + keys * BLOCK_D + features, v, mask=keys < N)


@triton.jit
def attention_kernel(
    q_ptr,
    k_ptr,
    v_ptr,
    partials_ptr,
    log_sums_ptr,
    M,
    N,
    run_length,
    scale,
    D,
    RAGGED: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_D: tl.constexpr,
):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)
    features = tl.arange(0, BLOCK_D)[None, :]
    row_mask = (rows[:, None] < M) & (features < D)
    q = tl.load(q_ptr + rows[:, None] * D + features, mask=row_mask, other=0.0).to(tl.float16)

    maximum = tl.full((BLOCK_M,), -float("inf"), dtype=tl.float32)
    total = tl.zeros((BLOCK_M,), dtype=tl.float32)
    weighted = tl.zeros((BLOCK_M, BLOCK_D), dtype=tl.float32)

    first = tl.program_id(1) * run_length
    for start in range(first, tl.minimum(first + run_length, N), BLOCK_N):
        # Keys past the end repeat the last one, and get no weight.
        keys = start + tl.arange(0, BLOCK_N)
        offsets = (tl.minimum(keys, N - 1) if RAGGED else keys)[:, None] * BLOCK_D + features
        k = tl.load(k_ptr + offsets)
        v = tl.load(v_ptr + offsets)

        scores = tl.dot(q, k.T)
        if RAGGED:
            scores = tl.where(keys[None, :] < N, scores, -float("inf"))

        # The scale is positive, so it can wait until after the maximum.
        new_maximum = tl.maximum(maximum, tl.max(scores, axis=1) * scale)
        correction = tl.exp2(maximum - new_maximum)
        weights = tl.exp2(scores * scale - new_maximum[:, None])
        total = total * correction + tl.sum(weights, axis=1)
        weighted = tl.dot(weights.to(tl.float16), v, weighted * correction[:, None])
        maximum = new_maximum

    places = tl.program_id(1) * M + rows
    tl.store(partials_ptr + places[:, None] * D + features, weighted * (1 / total)[:, None], mask=row_mask)
    tl.store(log_sums_ptr + places, maximum + tl.log2(total), mask=rows < M)


@triton.jit
def merge_kernel(
    partials_ptr,
    log_sums_ptr,
    out_ptr,
    M,
    D,
    RUNS: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_D: tl.constexpr,
):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    features = tl.arange(0, BLOCK_D)[None, :]
    mask = (rows < M) & (features < D)

    maximum = tl.full((BLOCK_M, 1), -float("inf"), dtype=tl.float32)
    total = tl.zeros((BLOCK_M, 1), dtype=tl.float32)
    weighted = tl.zeros((BLOCK_M, BLOCK_D), dtype=tl.float32)

    # The online softmax again: a run is like one key, whose score is the logarithm of its sum.
    for run in tl.static_range(RUNS):
        log_sum = tl.load(log_sums_ptr + run * M + rows, mask=rows < M, other=0.0)
        partial = tl.load(partials_ptr + (run * M + rows) * D + features, mask=mask, other=0.0)

        new_maximum = tl.maximum(maximum, log_sum)
        correction = tl.exp2(maximum - new_maximum)
        weight = tl.exp2(log_sum - new_maximum)
        total = total * correction + weight
        weighted = weighted * correction + weight * partial
        maximum = new_maximum

    tl.store(out_ptr + rows * D + features, weighted / total, mask=mask)


def solve(Q, K, V, out):
    M, D = Q.shape
    N = K.shape[0]

    # While one program of a multiprocessor takes exponentials, a second can use the tensor cores. Two fit if
    # each has at most 128 registers a thread and half of the shared memory.
    room = torch.cuda.get_device_properties(Q.device).shared_memory_per_block_optin
    if M > 2048 and room >= 200 * 1024:
        block_m, block_n, warps = 128, 128, 8
    else:
        block_m, block_n, warps = 64, 32, 4
    block_d = max(16, triton.next_power_of_2(D))
    tuning = {"num_warps": warps, "num_stages": 3, "maxnreg": 128}

    half_k = torch.empty((N, block_d), dtype=torch.float16, device=Q.device)
    half_v = torch.empty_like(half_k)
    narrow_kernel[(triton.cdiv(N, 16),)](K, V, half_k, half_v, N, D, BLOCK_N=16, BLOCK_D=block_d)

    run_length = triton.cdiv(N, MAX_RUNS * block_n) * block_n
    runs = triton.cdiv(N, run_length)
    partials = torch.empty((runs, M, D), dtype=torch.float16, device=Q.device)
    log_sums = torch.empty((runs, M), dtype=torch.float32, device=Q.device)

    # With log2(e) in the scale, the softmax can use exp2, which is one instruction.
    scale = math.log2(math.e) / math.sqrt(D)
    tensors = (Q, half_k, half_v, partials, log_sums)
    attention_kernel[(triton.cdiv(M, block_m), runs)](
        *tensors, M, N, run_length, scale, D, N % block_n != 0, block_m, block_n, block_d, **tuning
    )
    merge_kernel[(triton.cdiv(M, 16),)](partials, log_sums, out, M, D, runs, BLOCK_M=16, BLOCK_D=block_d)
