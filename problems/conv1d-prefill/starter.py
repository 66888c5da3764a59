import triton
import triton.language as tl


@triton.jit
def conv_kernel(
    x_ptr,
    weight_ptr,
    bias_ptr,
    slot_ptr,
    out_ptr,
    seq_len,
    T,
    C,
    R,
    W: tl.constexpr,
    RESUME: tl.constexpr,
    SILU: tl.constexpr,
    BLOCK_T: tl.constexpr,
    BLOCK_C: tl.constexpr,
):
    # For BLOCK_T rows and BLOCK_C channels:
    # 1. For each tap, load the rows of the extended sequence, from x or from the slot.
    # 2. Sum in float32, apply the activation, and store the output or the padding's zeros.
    pass


def solve(x, weight, bias, seq_len, has_initial_state, load_idx, snap_slots, snap_offsets, silu, state, out):
    T, C = x.shape
    W = weight.shape[1]
    R = state.shape[1]

    block_t, block_c = 32, 128
    grid = (triton.cdiv(C, block_c), triton.cdiv(T, block_t))
    conv_kernel[grid](
        x, weight, bias, state[load_idx], out, seq_len, T, C, R, W, has_initial_state, silu, block_t, block_c
    )

    # Then store the snapshots.
