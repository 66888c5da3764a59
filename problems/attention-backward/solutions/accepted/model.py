"""The backward pass in two kernels. Each rebuilds the weights, and owns the sums in one direction."""

import torch
import triton
import triton.language as tl

# A program owns BLOCK tokens, and visits STEP others at a time.
BLOCK = tl.constexpr(64)
STEP = tl.constexpr(32)


@triton.jit
def load_rows(ptr, tokens, L, D: tl.constexpr):
    offsets = (tl.program_id(1) * L + tokens[:, None]) * D + tl.arange(0, D)[None, :]
    return tl.load(ptr + offsets, mask=tokens[:, None] < L, other=0.0)


@triton.jit
def store_rows(ptr, tokens, values, L, D: tl.constexpr):
    offsets = (tl.program_id(1) * L + tokens[:, None]) * D + tl.arange(0, D)[None, :]
    tl.store(ptr + offsets, values, mask=tokens[:, None] < L)


@triton.jit
def query_kernel(q_ptr, k_ptr, v_ptr, o_ptr, lse_ptr, do_ptr, delta_ptr, dq_ptr, L, scale, D: tl.constexpr):
    first, head = tl.program_id(0) * BLOCK, tl.program_id(1)
    queries = first + tl.arange(0, BLOCK)
    q = load_rows(q_ptr, queries, L, D)
    do = load_rows(do_ptr, queries, L, D)
    lse = tl.load(lse_ptr + head * L + queries, mask=queries < L, other=0.0)

    # The other kernel needs delta too.
    delta = tl.sum(do.to(tl.float32) * load_rows(o_ptr, queries, L, D).to(tl.float32), axis=1)
    tl.store(delta_ptr + head * L + queries, delta, mask=queries < L)

    dq = tl.zeros((BLOCK, D), dtype=tl.float32)
    for start in range(0, first + BLOCK, STEP):
        keys = start + tl.arange(0, STEP)
        k = load_rows(k_ptr, keys, L, D)
        v = load_rows(v_ptr, keys, L, D)

        p = tl.exp(tl.dot(q, k.T) * scale - lse[:, None])
        p = tl.where(keys[None, :] <= queries[:, None], p, 0.0)
        ds = p * (tl.dot(do, v.T) - delta[:, None])
        dq = tl.dot(ds.to(tl.bfloat16), k, dq)

    store_rows(dq_ptr, queries, dq * scale, L, D)


@triton.jit
def key_kernel(q_ptr, k_ptr, v_ptr, lse_ptr, do_ptr, delta_ptr, dk_ptr, dv_ptr, L, scale, D: tl.constexpr):
    first, head = tl.program_id(0) * BLOCK, tl.program_id(1)
    keys = first + tl.arange(0, BLOCK)
    k = load_rows(k_ptr, keys, L, D)
    v = load_rows(v_ptr, keys, L, D)

    dk = tl.zeros((BLOCK, D), dtype=tl.float32)
    dv = tl.zeros((BLOCK, D), dtype=tl.float32)
    for start in range(first, L, STEP):
        # A padded query has zeros for do and delta, so it adds nothing to either sum.
        queries = start + tl.arange(0, STEP)
        q = load_rows(q_ptr, queries, L, D)
        do = load_rows(do_ptr, queries, L, D)
        lse = tl.load(lse_ptr + head * L + queries, mask=queries < L, other=0.0)
        delta = tl.load(delta_ptr + head * L + queries, mask=queries < L, other=0.0)

        # These tiles are transposed: a row for each key, and a column for each query.
        p = tl.exp(tl.dot(k, q.T) * scale - lse[None, :])
        p = tl.where(keys[:, None] <= queries[None, :], p, 0.0)
        ds = p * (tl.dot(v, do.T) - delta[None, :])
        dv = tl.dot(p.to(tl.bfloat16), do, dv)
        dk = tl.dot(ds.to(tl.bfloat16), q, dk)

    store_rows(dk_ptr, keys, dk * scale, L, D)
    store_rows(dv_ptr, keys, dv, L, D)


def solve(q, k, v, o, lse, do, dq, dk, dv):
    H, L, D = q.shape
    delta = torch.empty_like(lse)

    grid = (triton.cdiv(L, BLOCK.value), H)
    query_kernel[grid](q, k, v, o, lse, do, delta, dq, L, D**-0.5, D)
    key_kernel[grid](q, k, v, lse, do, delta, dk, dv, L, D**-0.5, D)
