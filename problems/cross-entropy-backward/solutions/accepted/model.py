"""The gradient of cross-entropy. Each program walks along its row twice, a block at a time."""

import triton
import triton.language as tl

IGNORED = tl.constexpr(-100)


@triton.jit
def gradient_kernel(logits_ptr, target_ptr, dlogits_ptr, V, scale, BLOCK_SIZE: tl.constexpr):
    row = tl.program_id(0)
    logits_ptr += row * V
    dlogits_ptr += row * V
    target = tl.load(target_ptr + row)
    lanes = tl.arange(0, BLOCK_SIZE)

    if target == IGNORED:
        for start in range(0, V, BLOCK_SIZE):
            tl.store(dlogits_ptr + start + lanes, 0.0, mask=start + lanes < V)
        return

    # The sum is always relative to the largest logit so far, so it shrinks when that rises.
    largest = -float("inf")
    total = 0.0
    for start in range(0, V, BLOCK_SIZE):
        columns = start + lanes
        logits = tl.load(logits_ptr + columns, mask=columns < V, other=-float("inf")).to(tl.float32)
        new_largest = tl.maximum(largest, tl.max(logits, axis=0))
        total = total * tl.exp(largest - new_largest) + tl.sum(tl.exp(logits - new_largest), axis=0)
        largest = new_largest

    for start in range(0, V, BLOCK_SIZE):
        columns = start + lanes
        mask = columns < V
        p = tl.exp(tl.load(logits_ptr + columns, mask=mask).to(tl.float32) - largest) / total
        tl.store(dlogits_ptr + columns, tl.where(columns == target, p - 1, p) * scale, mask=mask)


def solve(logits, target, dlogits):
    B, V = logits.shape

    count = (target != IGNORED.value).sum().item()
    gradient_kernel[(B,)](logits, target, dlogits, V, 1 / max(count, 1), BLOCK_SIZE=4096, num_warps=16)
