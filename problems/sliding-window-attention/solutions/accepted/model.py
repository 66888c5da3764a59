"""FlashAttention over a band. A program visits only the tiles that its queries' windows touch."""

import triton
import triton.language as tl

BLOCK = 64


@triton.jit
def window_kernel(q_ptr, k_ptr, v_ptr, out_ptr, L, window, scale, D: tl.constexpr, BLOCK: tl.constexpr):
    first = tl.program_id(0) * BLOCK
    rows = first + tl.arange(0, BLOCK)
    features = tl.program_id(1) * L * D + tl.arange(0, D)[None, :]
    q = tl.load(q_ptr + rows[:, None] * D + features, mask=rows[:, None] < L, other=0.0)

    maximum = tl.full((BLOCK,), -float("inf"), dtype=tl.float32)
    total = tl.zeros((BLOCK,), dtype=tl.float32)
    weighted = tl.zeros((BLOCK, D), dtype=tl.float32)

    # From the tile with the first query's oldest key, to the tile on the diagonal.
    oldest = tl.maximum(first - window + 1, 0)
    for start in range(oldest // BLOCK * BLOCK, first + BLOCK, BLOCK):
        keys = start + tl.arange(0, BLOCK)
        k = tl.load(k_ptr + keys[:, None] * D + features, mask=keys[:, None] < L, other=0.0)
        v = tl.load(v_ptr + keys[:, None] * D + features, mask=keys[:, None] < L, other=0.0)

        age = rows[:, None] - keys[None, :]
        scores = tl.where((age >= 0) & (age < window), tl.dot(q, k.T) * scale, -float("inf"))

        # A row that has seen no key yet would subtract minus infinity from itself.
        new_maximum = tl.maximum(maximum, tl.max(scores, axis=1))
        shift = tl.where(new_maximum == -float("inf"), 0.0, new_maximum)

        correction = tl.exp(maximum - shift)
        weights = tl.exp(scores - shift[:, None])
        total = total * correction + tl.sum(weights, axis=1)
        weighted = tl.dot(weights.to(tl.bfloat16), v, weighted * correction[:, None])
        maximum = new_maximum

    tl.store(out_ptr + rows[:, None] * D + features, weighted / total[:, None], mask=rows[:, None] < L)


def solve(q, k, v, window, out):
    H, L, D = q.shape
    window_kernel[(triton.cdiv(L, BLOCK), H)](q, k, v, out, L, window, D**-0.5, D, BLOCK, num_stages=2)
