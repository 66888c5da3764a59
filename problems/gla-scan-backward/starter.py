import triton
import triton.language as tl


@triton.jit
def forward_kernel(k_ptr, v_ptr, lambdas_ptr, states_ptr, normalisers_ptr, L, D: tl.constexpr):
    # For one head, run the recurrence and store the states that the backward pass needs.
    pass


@triton.jit
def backward_kernel(
    q_ptr,
    k_ptr,
    v_ptr,
    lambdas_ptr,
    dy_ptr,
    states_ptr,
    normalisers_ptr,
    dq_ptr,
    dk_ptr,
    dv_ptr,
    dlambdas_ptr,
    L,
    D: tl.constexpr,
):
    # For one head, from the last step to the first:
    # 1. Find the denominator, the output and h.
    # 2. Update R.
    # 3. Store the four gradients.
    pass


def solve(q, k, v, lambdas, dy, dq, dk, dv, dlambdas):
    B, H, L, D = q.shape

    # Room for the state of every step. A fast solution keeps far fewer.
    states = q.new_empty(B * H, L, D, D)
    normalisers = q.new_empty(B * H, L, D)

    forward_kernel[(B * H,)](k, v, lambdas, states, normalisers, L, D)
    backward_kernel[(B * H,)](q, k, v, lambdas, dy, states, normalisers, dq, dk, dv, dlambdas, L, D)
