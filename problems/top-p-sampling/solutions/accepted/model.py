"""Top-p sampling without a sort: bisect for the threshold, then scan what reaches it."""

import triton
import triton.language as tl


@triton.jit
def load_kept(row_ptr, start, V, threshold_bits, BLOCK: tl.constexpr):
    columns = start + tl.arange(0, BLOCK)
    probs = tl.load(row_ptr + columns, mask=columns < V, other=0.0)
    return tl.where(probs >= threshold_bits.to(tl.float32, bitcast=True), probs, 0.0)


@triton.jit
def sample_kernel(probs_ptr, top_p_ptr, uniforms_ptr, tokens_ptr, V, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    row_ptr = probs_ptr + row * V
    top_p = tl.load(top_p_ptr + row)

    # Floats from 0 to 1 need 30 bits, and have the same order as those bits do when read as integers.
    threshold = tl.zeros((), dtype=tl.int32)
    mass = 1.0
    for bit in range(29, -1, -1):
        candidate = threshold | (1 << bit)
        sums = tl.zeros((BLOCK,), dtype=tl.float32)
        for start in range(0, V, BLOCK):
            sums += load_kept(row_ptr, start, V, candidate, BLOCK)

        candidate_mass = tl.sum(sums)
        if candidate_mass >= top_p:
            threshold, mass = candidate, candidate_mass

    # The running sum never falls, so the tokens before the answer are those whose sums are within the target.
    target = tl.load(uniforms_ptr + row) * mass
    before = 0.0
    token = 0
    for start in range(0, V, BLOCK):
        kept = load_kept(row_ptr, start, V, threshold, BLOCK)
        token += tl.sum((before + tl.cumsum(kept) <= target).to(tl.int32))
        before += tl.sum(kept)

    tl.store(tokens_ptr + row, token)


def solve(probs, top_p, uniforms, tokens):
    B, V = probs.shape

    # One program has a whole row, so a long row gets large blocks, to keep many loads in flight.
    block, warps = (8192, 16) if V > 1024 else (1024, 4)
    sample_kernel[(B,)](probs, top_p, uniforms, tokens, V, block, num_warps=warps)
