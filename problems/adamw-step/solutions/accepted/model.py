"""A step of AdamW. Each value is read once and written once."""

import triton
import triton.language as tl


@triton.jit
def adamw_kernel(
    p_ptr, grad_ptr, m_ptr, v_ptr, N, beta1, beta2, eps, kept, step_size, v_scale, BLOCK_SIZE: tl.constexpr
):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    mask = offsets < N

    p = tl.load(p_ptr + offsets, mask=mask)
    grad = tl.load(grad_ptr + offsets, mask=mask)
    m = tl.load(m_ptr + offsets, mask=mask)
    v = tl.load(v_ptr + offsets, mask=mask)

    m = beta1 * m + (1 - beta1) * grad
    v = beta2 * v + (1 - beta2) * grad * grad
    p = kept * p - step_size * m / (tl.sqrt(v * v_scale) + eps)

    # The moments are stored without their corrections, which the next step applies afresh.
    tl.store(p_ptr + offsets, p, mask=mask)
    tl.store(m_ptr + offsets, m, mask=mask)
    tl.store(v_ptr + offsets, v, mask=mask)


def solve(p, grad, m, v, lr, beta1, beta2, eps, decay, step):
    N = p.numel()

    # These are the same for every weight, so they are computed once, and in float64.
    kept = 1 - lr * decay
    step_size = lr / (1 - beta1**step)
    v_scale = 1 / (1 - beta2**step)

    block_size = 1024
    adamw_kernel[(triton.cdiv(N, block_size),)](
        p, grad, m, v, N, beta1, beta2, eps, kept, step_size, v_scale, BLOCK_SIZE=block_size
    )
