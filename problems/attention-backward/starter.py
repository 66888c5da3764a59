import torch
import triton
import triton.language as tl


@triton.jit
def delta_kernel(o_ptr, do_ptr, delta_ptr, L, D: tl.constexpr, BLOCK: tl.constexpr):
    # For BLOCK queries of one head, store the dot product of o and do.
    pass


@triton.jit
def key_kernel(
    q_ptr,
    k_ptr,
    v_ptr,
    lse_ptr,
    do_ptr,
    delta_ptr,
    dk_ptr,
    dv_ptr,
    L,
    scale,
    D: tl.constexpr,
    BLOCK: tl.constexpr,
):
    # For BLOCK keys, loop over the queries that see them. Rebuild P and dS, and sum dk and dv.
    pass


@triton.jit
def query_kernel(
    q_ptr, k_ptr, v_ptr, lse_ptr, do_ptr, delta_ptr, dq_ptr, L, scale, D: tl.constexpr, BLOCK: tl.constexpr
):
    # For BLOCK queries, loop over the keys that they see. Rebuild P and dS, and sum dq.
    pass


def solve(q, k, v, o, lse, do, dq, dk, dv):
    H, L, D = q.shape
    delta = torch.empty_like(lse)

    grid = (triton.cdiv(L, 64), H)
    delta_kernel[grid](o, do, delta, L, D, BLOCK=64)

    # With the default of three stages, tiles of 64 x 128 can exceed the shared memory of an RTX card.
    key_kernel[grid](q, k, v, lse, do, delta, dk, dv, L, D**-0.5, D, BLOCK=64, num_stages=2)
    query_kernel[grid](q, k, v, lse, do, delta, dq, L, D**-0.5, D, BLOCK=64, num_stages=2)
