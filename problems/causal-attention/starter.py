import triton
import triton.language as tl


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
    # For BLOCK queries of one head:
    # 1. Move the pointers to that head. The strides are tuples: q_strides[0] is that of the batch.
    # 2. Run the online softmax over the keys up to the diagonal.
    # 3. Store the output and the logsumexp.
    pass


def solve(q, k, v, out, lse):
    B, H, L, D = q.shape
    group = H // k.shape[1]

    grid = (triton.cdiv(L, 64), H, B)
    attention_kernel[grid](q, k, v, out, lse, q.stride(), k.stride(), v.stride(), H, L, group, D**-0.5, D, 64)
