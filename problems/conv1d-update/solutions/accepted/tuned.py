"""The decode step for the leaderboard: rows share their weights, and no sum crosses threads."""

import triton
import triton.language as tl


@triton.jit
def update_kernel(
    x_ptr,
    weight_ptr,
    bias_ptr,
    load_idx_ptr,
    store_idx_ptr,
    state_ptr,
    out_ptr,
    B,
    C: tl.constexpr,
    R: tl.constexpr,
    W: tl.constexpr,
    SILU: tl.constexpr,
    ROWS: tl.constexpr,
    BLOCK_W: tl.constexpr,
    BLOCK_C: tl.constexpr,
):
    # Neighbouring programs take neighbouring channels, so together they sweep through memory.
    channels = tl.program_id(0) * BLOCK_C + tl.arange(0, BLOCK_C)
    rows = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    taps = tl.arange(0, BLOCK_W)[None, :]
    in_row = (channels < C) | (C % BLOCK_C == 0)
    present = (rows < B) & in_row[None, :]

    load_slot = tl.load(load_idx_ptr + rows, mask=rows < B, other=-1).to(tl.int64)
    store_slot = tl.load(store_idx_ptr + rows, mask=rows < B, other=-1).to(tl.int64)
    live = present & (load_slot >= 0)

    # All loads are issued before the first use of any, so that they wait for memory together.
    x = tl.load(x_ptr + rows * C + channels[None, :], mask=present, other=0.0)
    weight = tl.load(weight_ptr + channels[:, None] * W + taps, mask=in_row[:, None] & (taps < W), other=0.0)
    bias = tl.load(bias_ptr + channels, mask=in_row, other=0.0)

    history_ptrs = state_ptr + (R - (W - 1)) * C + channels[None, :]
    window = ()
    for tap in tl.static_range(W - 1):
        window += (tl.load(history_ptrs + (load_slot * R + tap) * C, mask=live, other=0.0),)
    window += (x,)

    total = bias.to(tl.float32)[None, :]
    for tap in tl.static_range(W):
        column = tl.sum(tl.where(taps == tap, weight.to(tl.float32), 0.0), axis=1)
        total += column[None, :] * window[tap].to(tl.float32)
    if SILU:
        total *= tl.sigmoid(total)
    tl.store(out_ptr + rows * C + channels[None, :], tl.where(live, total, 0.0), mask=present)

    # The shift may overwrite the history in place, so every thread must have loaded its part.
    tl.debug_barrier()
    for tap in tl.static_range(1, W):
        tl.store(history_ptrs + (store_slot * R + tap - 1) * C, window[tap], mask=live & (store_slot >= 0))


def solve(x, weight, bias, load_idx, store_idx, silu, state, out):
    B, C = x.shape
    W = weight.shape[1]
    R = state.shape[1]

    rows, block_c, warps = 4, 256, 4
    blocks = {"ROWS": rows, "BLOCK_W": triton.next_power_of_2(W), "BLOCK_C": block_c}
    update_kernel[(triton.cdiv(C, block_c), triton.cdiv(B, rows))](
        x, weight, bias, load_idx, store_idx, state, out, B, C, R, W, silu, **blocks, num_warps=warps
    )
