"""Mistake: one fused kernel. The result is right, but there are no three stages and no score matrix."""

import triton
import triton.language as tl


@triton.jit
def attention_kernel(q_ptr, k_ptr, v_ptr, out_ptr, N, D, scale, BLOCK_N: tl.constexpr, BLOCK_D: tl.constexpr):
    keys = tl.arange(0, BLOCK_N)
    features = tl.arange(0, BLOCK_D)
    row_offsets = tl.program_id(0) * D + features
    offsets = keys[:, None] * D + features[None, :]
    mask = (keys[:, None] < N) & (features[None, :] < D)

    q = tl.load(q_ptr + row_offsets, mask=features < D, other=0.0)
    k = tl.load(k_ptr + offsets, mask=mask, other=0.0)
    v = tl.load(v_ptr + offsets, mask=mask, other=0.0)

    scores = tl.where(keys < N, tl.sum(q[None, :] * k, axis=1) * scale, -float("inf"))
    weights = tl.exp(scores - tl.max(scores, axis=0))
    total = tl.sum(weights[:, None] * v, axis=0) / tl.sum(weights, axis=0)
    tl.store(out_ptr + row_offsets, total, mask=features < D)


def solve(Q, K, V, out):
    M, D = Q.shape
    N = K.shape[0]
    block_n = triton.next_power_of_2(N)
    block_d = triton.next_power_of_2(D)
    attention_kernel[(M,)](Q, K, V, out, N, D, D**-0.5, BLOCK_N=block_n, BLOCK_D=block_d)
