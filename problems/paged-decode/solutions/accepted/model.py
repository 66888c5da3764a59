"""Attention over each run of tokens on its own, then a softmax over the runs."""

import torch
import triton
import triton.language as tl

RUN = tl.constexpr(512)
MAX_RUNS = tl.constexpr(32768 // RUN.value)
MAX_GROUP = tl.constexpr(16)
BLOCK = tl.constexpr(64)


@triton.jit(do_not_specialize=["H", "G", "W"])
def run_kernel(
    q_ptr,
    k_ptr,
    v_ptr,
    table_ptr,
    lengths_ptr,
    partials_ptr,
    log_sums_ptr,
    H,
    G,
    W,
    scale,
    P: tl.constexpr,
    D: tl.constexpr,
):
    kv_head, run, sequence = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    length = tl.load(lengths_ptr + sequence)
    if run * RUN >= length:
        return

    # The heads that share these keys are the rows of both products.
    group = H // G
    members = tl.arange(0, MAX_GROUP)
    heads = sequence * H + kv_head * group + members
    features = tl.arange(0, D)[None, :]
    q = tl.load(q_ptr + heads[:, None] * D + features, mask=members[:, None] < group, other=0.0)

    maximum = tl.full((MAX_GROUP,), -float("inf"), dtype=tl.float32)
    total = tl.zeros((MAX_GROUP,), dtype=tl.float32)
    weighted = tl.zeros((MAX_GROUP, D), dtype=tl.float32)

    for start in range(run * RUN, tl.minimum((run + 1) * RUN, length), BLOCK):
        tokens = start + tl.arange(0, BLOCK)
        used = tokens < length
        pages = tl.load(table_ptr + sequence * W + tokens // P, mask=used, other=0)

        # A server's cache can hold more elements than 32 bits count.
        offsets = ((pages.to(tl.int64) * P + tokens % P) * G + kv_head)[:, None] * D + features
        k = tl.load(k_ptr + offsets, mask=used[:, None], other=0.0)
        v = tl.load(v_ptr + offsets, mask=used[:, None], other=0.0)

        scores = tl.where(used[None, :], tl.dot(q, k.T) * scale, -float("inf"))
        new_maximum = tl.maximum(maximum, tl.max(scores, axis=1))
        correction = tl.exp(maximum - new_maximum)
        weights = tl.exp(scores - new_maximum[:, None])
        total = total * correction + tl.sum(weights, axis=1)
        weighted = tl.dot(weights.to(tl.bfloat16), v, weighted * correction[:, None])
        maximum = new_maximum

    places = heads * tl.num_programs(1) + run
    partial = weighted / total[:, None]
    tl.store(partials_ptr + places[:, None] * D + features, partial, mask=members[:, None] < group)
    tl.store(log_sums_ptr + places, maximum + tl.log(total), mask=members < group)


@triton.jit(do_not_specialize=["H", "runs"])
def merge_kernel(partials_ptr, log_sums_ptr, lengths_ptr, out_ptr, H, runs, D: tl.constexpr):
    sequence = tl.program_id(1)
    head = sequence * H + tl.program_id(0)
    features = tl.arange(0, D)

    # Runs past the end of the sequence have stored nothing.
    places = head * runs + tl.arange(0, MAX_RUNS)
    stored = tl.arange(0, MAX_RUNS) * RUN < tl.load(lengths_ptr + sequence)
    log_sums = tl.load(log_sums_ptr + places, mask=stored, other=-float("inf"))
    partials = tl.load(
        partials_ptr + places[:, None] * D + features[None, :], mask=stored[:, None], other=0.0
    )

    shares = tl.exp(log_sums - tl.max(log_sums))
    tl.store(out_ptr + head * D + features, tl.sum(shares[:, None] * partials, axis=0) / tl.sum(shares))


def solve(q, k_cache, v_cache, page_table, seq_lens, out):
    B, H, D = q.shape
    _, P, G, _ = k_cache.shape
    W = page_table.shape[1]

    runs = triton.cdiv(W * P, RUN.value)
    partials = torch.empty((B, H, runs, D), dtype=torch.float32, device=q.device)
    log_sums = torch.empty((B, H, runs), dtype=torch.float32, device=q.device)

    tensors = (q, k_cache, v_cache, page_table, seq_lens, partials, log_sums)
    run_kernel[(G, runs, B)](*tensors, H, G, W, D**-0.5, P, D)
    merge_kernel[(H, B)](partials, log_sums, seq_lens, out, H, runs, D)
