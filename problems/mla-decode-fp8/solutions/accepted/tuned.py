"""Latent attention for the leaderboard.

The simple kernel gives a program 16 heads, so each token is loaded and converted eight times, and a product
is too short for Hopper's tensor cores, which want 64 rows. But the sums of 128 heads over 512 features would
take all the registers of a multiprocessor. So a program takes all the heads and half of the features.

Both halves then work out the same scores. That is cheap: the latents are FP8 already, and for the scores the
tensor cores take them as they are, at twice the rate of float16.
"""

import math

import torch
import triton
import triton.language as tl

SPLIT = 1024


@triton.jit
def latent_scores(q, latents, scores):
    # A product in FP8 needs an inner size of 32, which the examples lack.
    if q.shape[1] < 32:
        q, latents = q.to(tl.float16), latents.to(tl.float16)

    # Hopper sums FP8 products with fewer bits than float32 has. Over all 512 features, that could use half of
    # the tolerance. So after every 128, the sum moves to a true float32.
    return tl.dot(q, latents.T, scores, max_num_imprecise_acc=128)


@triton.jit
def split_kernel(
    q_c_ptr,
    q_r_ptr,
    q_scale_ptr,
    kv_c_ptr,
    kv_r_ptr,
    kv_scale_ptr,
    page_table_ptr,
    seq_lens_ptr,
    partials_ptr,
    log_sums_ptr,
    scale,
    H,
    W,
    C: tl.constexpr,
    R: tl.constexpr,
    P: tl.constexpr,
    SPLIT: tl.constexpr,
    BLOCK_H: tl.constexpr,
    BLOCK_T: tl.constexpr,
):
    # The two halves are neighbours in the grid, so they meet in the L2 cache. Splits come last: the early
    # ones are all full, and the short and empty ones are left to fill the gaps at the end.
    half = tl.program_id(0) % 2
    heads = tl.program_id(0) // 2 * BLOCK_H + tl.arange(0, BLOCK_H)
    sequence, split = tl.program_id(1), tl.program_id(2)

    first = split * SPLIT
    end = tl.minimum(first + SPLIT, tl.load(seq_lens_ptr + sequence))
    if first >= end:
        return

    own = half * (C // 2) + tl.arange(0, C // 2)[None, :]
    other = (1 - half) * (C // 2) + tl.arange(0, C // 2)[None, :]
    rope = tl.arange(0, R)[None, :]

    # Heads past the end repeat the last one, and the stores drop them.
    queries = sequence * H + tl.minimum(heads, H - 1)[:, None]
    q_own = tl.load(q_c_ptr + queries * C + own)
    q_other = tl.load(q_c_ptr + queries * C + other)
    q_r = tl.load(q_r_ptr + queries * R + rope)
    scale *= tl.load(q_scale_ptr + sequence)

    peak = tl.full((BLOCK_H,), -float("inf"), dtype=tl.float32)
    denominator = tl.zeros((BLOCK_H,), dtype=tl.float32)
    numerator = tl.zeros((BLOCK_H, C // 2), dtype=tl.float32)

    # A tile never crosses a page, so it takes one look-up, and its tokens lie side by side.
    STEP: tl.constexpr = min(P, BLOCK_T)
    within = tl.arange(0, BLOCK_T)
    for start in range(first, end, STEP):
        row = tl.load(page_table_ptr + sequence * W + start // P).to(tl.int64) * P + start % P
        latents = kv_c_ptr + row * C + within[:, None] * C

        # Unused rows hold NaN, which a weight of zero would not cancel. So they are never loaded.
        present = within < tl.minimum(end - start, STEP)
        c_own = tl.load(latents + own, mask=present[:, None], other=0.0)
        c_other = tl.load(latents + other, mask=present[:, None], other=0.0)
        kv_r = tl.load(kv_r_ptr + row * R + within[:, None] * R + rope, mask=present[:, None], other=0.0)
        kv_scale = tl.load(kv_scale_ptr + row + within, mask=present, other=0.0)[None, :]

        scores = latent_scores(q_other, c_other, latent_scores(q_own, c_own, None))
        scores = tl.dot(q_r, kv_r.T, scores)
        scores = tl.where(present[None, :], scores * (scale * kv_scale), -float("inf"))

        new_peak = tl.maximum(peak, tl.max(scores, axis=1))
        shrink = tl.exp2(peak - new_peak)
        weights = tl.exp2(scores - new_peak[:, None])
        peak = new_peak

        # The weights need 16 bits, so the values must have them too. Only this half is converted.
        denominator = denominator * shrink + tl.sum(weights, axis=1)
        scaled_weights = (weights * kv_scale).to(tl.float16)
        numerator = tl.dot(scaled_weights, c_own.to(tl.float16), numerator * shrink[:, None])

    places = (sequence * H + heads) * tl.num_programs(2) + split
    partial = numerator * (1 / denominator)[:, None]
    tl.store(partials_ptr + places[:, None] * C + own, partial, mask=heads[:, None] < H)
    tl.store(log_sums_ptr + places, peak + tl.log2(denominator), mask=(heads < H) & (half == 0))


@triton.jit
def merge_kernel(
    partials_ptr,
    log_sums_ptr,
    seq_lens_ptr,
    out_ptr,
    H,
    splits,
    C: tl.constexpr,
    SPLIT: tl.constexpr,
):
    query = tl.program_id(0)
    latent = tl.arange(0, C)

    peak = -float("inf")
    denominator = 0.0
    numerator = tl.zeros((C,), dtype=tl.float32)

    # The online softmax again: a split is like one token, whose score is the logarithm of its sum.
    for split in range(tl.cdiv(tl.load(seq_lens_ptr + query // H), SPLIT)):
        log_sum = tl.load(log_sums_ptr + query * splits + split)
        partial = tl.load(partials_ptr + (query * splits + split) * C + latent)

        new_peak = tl.maximum(peak, log_sum)
        shrink, weight = tl.exp2(peak - new_peak), tl.exp2(log_sum - new_peak)
        denominator = denominator * shrink + weight
        numerator = numerator * shrink + weight * partial
        peak = new_peak

    # The largest weight is 1, so only a sequence without tokens has a smaller sum. Its output is zeros.
    tl.store(out_ptr + query * C + latent, numerator / tl.maximum(denominator, 1.0))


def solve(q_c, q_r, q_scale, kv_c, kv_r, kv_scale, page_table, seq_lens, sm_scale, out):
    B, H, C = q_c.shape
    _, P, R = kv_r.shape
    W = page_table.shape[1]

    # The splits' results take 42 MB at the timed size even in float16, which they must not overflow.
    splits = triton.cdiv(W * P, SPLIT)
    partials = torch.empty((B, H, splits, C), dtype=torch.float16, device=out.device)
    log_sums = torch.empty((B, H, splits), dtype=torch.float32, device=out.device)

    # The queries of 128 heads, two tiles of 64 tokens and the converted half take 176 KiB of shared memory.
    room = torch.cuda.get_device_properties(out.device).shared_memory_per_block_optin
    if H > 64 and room >= 200 * 1024:
        block_h, block_t, warps, stages = 128, 64, 8, 3
    else:
        block_h, block_t, warps, stages = 16 if H <= 16 else 32, 32, 4, 2

    # With log2(e) in the scale, the softmax can use exp2, which is one instruction.
    scale = sm_scale * math.log2(math.e)
    tensors = (q_c, q_r, q_scale, kv_c, kv_r, kv_scale, page_table, seq_lens, partials, log_sums)
    split_kernel[(2 * triton.cdiv(H, block_h), B, splits)](
        *tensors, scale, H, W, C, R, P, SPLIT, block_h, block_t, num_warps=warps, num_stages=stages
    )
    merge_kernel[(B * H,)](partials, log_sums, seq_lens, out, H, splits, C, SPLIT, num_warps=2)
