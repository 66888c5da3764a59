import triton
import triton.language as tl


@triton.jit
def decode_kernel(
    q_c_ptr,
    q_r_ptr,
    q_scale_ptr,
    kv_c_ptr,
    kv_r_ptr,
    kv_scale_ptr,
    page_table_ptr,
    seq_lens_ptr,
    out_ptr,
    sm_scale,
    H,
    W,
    C: tl.constexpr,
    R: tl.constexpr,
    P: tl.constexpr,
    BLOCK_H: tl.constexpr,
    BLOCK_T: tl.constexpr,
):
    # For BLOCK_H heads of one sequence, BLOCK_T tokens at a time:
    # 1. Look up the tokens' pages, and load their latents, RoPE parts and scales.
    # 2. Compute the scores, and update the running maximum and denominator.
    # 3. Add the weighted latents to the accumulator.
    pass


def solve(q_c, q_r, q_scale, kv_c, kv_r, kv_scale, page_table, seq_lens, sm_scale, out):
    B, H, C = q_c.shape
    _, P, R = kv_r.shape
    W = page_table.shape[1]

    block_h = 16
    inputs = (q_c, q_r, q_scale, kv_c, kv_r, kv_scale, page_table, seq_lens)
    grid = (triton.cdiv(H, block_h), B)
    decode_kernel[grid](*inputs, out, sm_scale, H, W, C, R, P, BLOCK_H=block_h, BLOCK_T=32)
