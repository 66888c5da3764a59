"""Gated linear attention for the leaderboard.

The chunked scan has one program for each head: 64 programs, each a long chain of small steps, on a GPU with
132 multiprocessors. But the recurrence is linear. What a segment of the sequence adds to the state does not
depend on the state that it starts from, so all segments can work that out at once. A second pass then starts
each segment from the sum of those before it. That reads k and v twice, and fills the GPU.
"""

import torch
import triton
import triton.language as tl

CHUNK = 64
SEGMENT = 1024


@triton.jit
def decay_kernel(lambdas_ptr, decays_ptr, L, CHUNK: tl.constexpr, CHUNKS: tl.constexpr):
    # For each step, log2 of the product of the gates since its chunk began. A scan needs barriers, so it is
    # done here, once, and not inside the two loops.
    head = tl.program_id(1)
    chunks = tl.program_id(0) * CHUNKS + tl.arange(0, CHUNKS)
    steps = chunks[:, None] * CHUNK + tl.arange(0, CHUNK)[None, :]
    padded = tl.cdiv(L, CHUNK) * CHUNK

    lambdas = tl.load(lambdas_ptr + head * L + steps, mask=steps < L, other=1.0)
    log_gates = tl.log2(tl.clamp(lambdas, 1e-4, 1 - 1e-4))
    tl.store(decays_ptr + head * padded + steps, tl.cumsum(log_gates, axis=1), mask=steps < padded)


@triton.jit
def absorb(state, normaliser, k, v, decay, whole_decay):
    # Each key fades from its own step to the end of the chunk, and the old state over the whole chunk.
    faded_k = k.T * tl.exp2(whole_decay - decay)[None, :]
    state = tl.dot(faded_k.to(v.dtype), v, state * tl.exp2(whole_decay))
    return state, normaliser * tl.exp2(whole_decay) + tl.sum(faded_k, axis=1)


@triton.jit
def summary_kernel(
    k_ptr,
    v_ptr,
    decays_ptr,
    states_ptr,
    normalisers_ptr,
    totals_ptr,
    L,
    D: tl.constexpr,
    SEGMENT: tl.constexpr,
    CHUNK: tl.constexpr,
    OPERAND: tl.constexpr,
):
    # Nothing follows the last segment, so it has no summary. The others are whole, and need no mask.
    segment, head = tl.program_id(0), tl.program_id(1)
    within, features = tl.arange(0, CHUNK), tl.arange(0, D)
    decays_ptr += head * tl.cdiv(L, CHUNK) * CHUNK

    state = tl.zeros((D, D), dtype=tl.float32)
    normaliser = tl.zeros((D,), dtype=tl.float32)
    total_decay = 0.0

    for start in range(segment * SEGMENT, (segment + 1) * SEGMENT, CHUNK):
        offsets = (head * L + start + within[:, None]) * D + features[None, :]
        k = tl.load(k_ptr + offsets).to(OPERAND)
        v = tl.load(v_ptr + offsets).to(OPERAND)
        decay = tl.load(decays_ptr + start + within)
        whole_decay = tl.load(decays_ptr + start + CHUNK - 1)

        state, normaliser = absorb(state, normaliser, k, v, decay, whole_decay)
        total_decay += whole_decay

    place = head * tl.num_programs(0) + segment
    tl.store(states_ptr + (place * D + features[:, None]) * D + features[None, :], state)
    tl.store(normalisers_ptr + place * D + features, normaliser)
    tl.store(totals_ptr + place, total_decay)


@triton.jit
def scan_kernel(
    q_ptr,
    k_ptr,
    v_ptr,
    decays_ptr,
    states_ptr,
    normalisers_ptr,
    totals_ptr,
    out_ptr,
    L,
    D: tl.constexpr,
    SEGMENT: tl.constexpr,
    CHUNK: tl.constexpr,
    OPERAND: tl.constexpr,
):
    segment, head = tl.program_id(0), tl.program_id(1)
    within, features = tl.arange(0, CHUNK), tl.arange(0, D)
    causal = within[:, None] >= within[None, :]
    decays_ptr += head * tl.cdiv(L, CHUNK) * CHUNK

    # The same recurrence, with a segment for a step. Its order is fixed, so two calls give the same bits.
    state = tl.zeros((D, D), dtype=tl.float32)
    normaliser = tl.zeros((D,), dtype=tl.float32)
    first_place = head * (tl.num_programs(0) - 1)
    for place in range(first_place, first_place + segment):
        gate = tl.exp2(tl.load(totals_ptr + place))
        state = gate * state + tl.load(states_ptr + (place * D + features[:, None]) * D + features[None, :])
        normaliser = gate * normaliser + tl.load(normalisers_ptr + place * D + features)

    for start in range(segment * SEGMENT, tl.minimum((segment + 1) * SEGMENT, L), CHUNK):
        offsets = (head * L + start + within[:, None]) * D + features[None, :]
        present = start + within[:, None] < L
        q = tl.load(q_ptr + offsets, mask=present, other=0.0).to(OPERAND)
        k = tl.load(k_ptr + offsets, mask=present, other=0.0).to(OPERAND)
        v = tl.load(v_ptr + offsets, mask=present, other=0.0).to(OPERAND)
        decay = tl.load(decays_ptr + start + within)
        whole_decay = tl.load(decays_ptr + start + CHUNK - 1)

        # Each query meets the keys of its own chunk directly, and all earlier ones through the state.
        # The decays scale the products and not q, which can then go to the tensor cores as it was loaded.
        weights = tl.dot(q, k.T) * tl.where(causal, tl.exp2(decay[:, None] - decay[None, :]), 0.0)
        from_start = tl.exp2(decay)
        earlier = tl.dot(q, state.to(OPERAND)) * from_start[:, None]
        numerator = tl.dot(weights.to(OPERAND), v, earlier)
        denominator = tl.sum(weights, axis=1) + tl.sum(q * normaliser[None, :], axis=1) * from_start + 1e-4
        tl.store(out_ptr + offsets, numerator * (1 / denominator)[:, None], mask=present)

        state, normaliser = absorb(state, normaliser, k, v, decay, whole_decay)


def solve(q, k, v, lambdas, out):
    B, H, L, D = q.shape
    heads = B * H

    # bfloat16 has the range of float32, so the state can be rounded to it for a product, while its sum stays
    # in float32. float16 lacks that range. It takes TF32, whose tiles are twice the size, in shorter chunks.
    operand, chunk = (tl.bfloat16, CHUNK) if q.dtype == torch.bfloat16 else (tl.float32, CHUNK // 2)
    chunks, segments = triton.cdiv(L, chunk), triton.cdiv(L, SEGMENT)

    decays = lambdas.new_empty((heads, chunks, chunk))
    decay_kernel[(triton.cdiv(chunks, 8), heads)](lambdas, decays, L, chunk, CHUNKS=8)

    summaries = [lambdas.new_empty((heads, segments, size)) for size in (D * D, D, 1)]
    sizes = (L, D, SEGMENT, chunk, operand)
    if segments > 1:
        summary_kernel[(segments - 1, heads)](k, v, decays, *summaries, *sizes, num_stages=3)
    scan_kernel[(segments, heads)](q, k, v, decays, *summaries, out, *sizes, num_stages=2)
