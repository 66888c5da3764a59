"""Causal FlashAttention. Tiles above the diagonal are never visited."""

import triton
import triton.language as tl

BLOCK = 64


@triton.jit
def attention_kernel(
    q_ptr,
    k_ptr,
    v_ptr,
    out_ptr,
    lse_ptr,
    q_strides,
    k_strides,
    v_strides,
    H,
    L,
    group,
    scale,
    D: tl.constexpr,
    BLOCK: tl.constexpr,
):
    first, head, batch = tl.program_id(0) * BLOCK, tl.program_id(1), tl.program_id(2)
    kv_head = head // group
    q_ptr += batch * q_strides[0] + head * q_strides[1]
    k_ptr += batch * k_strides[0] + kv_head * k_strides[1]
    v_ptr += batch * v_strides[0] + kv_head * v_strides[1]

    rows = first + tl.arange(0, BLOCK)
    features = tl.arange(0, D)[None, :]
    q = tl.load(q_ptr + rows[:, None] * q_strides[2] + features, mask=rows[:, None] < L, other=0.0)

    maximum = tl.full((BLOCK,), -float("inf"), dtype=tl.float32)
    total = tl.zeros((BLOCK,), dtype=tl.float32)
    weighted = tl.zeros((BLOCK, D), dtype=tl.float32)

    for start in range(0, first + BLOCK, BLOCK):
        keys = start + tl.arange(0, BLOCK)
        k = tl.load(k_ptr + keys[:, None] * k_strides[2] + features, mask=keys[:, None] < L, other=0.0)
        v = tl.load(v_ptr + keys[:, None] * v_strides[2] + features, mask=keys[:, None] < L, other=0.0)

        # Padded keys come after every real query, so the causal mask hides them too.
        scores = tl.dot(q, k.T) * scale
        scores = tl.where(keys[None, :] <= rows[:, None], scores, -float("inf"))

        new_maximum = tl.maximum(maximum, tl.max(scores, axis=1))
        correction = tl.exp(maximum - new_maximum)
        weights = tl.exp(scores - new_maximum[:, None])
        total = total * correction + tl.sum(weights, axis=1)
        weighted = tl.dot(weights.to(tl.bfloat16), v, weighted * correction[:, None])
        maximum = new_maximum

    places = (batch * H + head) * L + rows
    tl.store(out_ptr + places[:, None] * D + features, weighted / total[:, None], mask=rows[:, None] < L)
    tl.store(lse_ptr + places, maximum + tl.log(total), mask=rows < L)


def solve(q, k, v, out, lse):
    B, H, L, D = q.shape
    group = H // k.shape[1]
    strides = q.stride(), k.stride(), v.stride()

    grid = (triton.cdiv(L, BLOCK), H, B)
    attention_kernel[grid](q, k, v, out, lse, *strides, H, L, group, D**-0.5, D, BLOCK, num_stages=2)
