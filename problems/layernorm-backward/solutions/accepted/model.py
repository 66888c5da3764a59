"""The backward pass of LayerNorm. A program owns a few rows, and adds its column sums just once."""

import triton
import triton.language as tl


@triton.jit
def backward_kernel(
    x_ptr,
    gamma_ptr,
    dy_ptr,
    dx_ptr,
    dgamma_ptr,
    dbeta_ptr,
    M,
    N,
    eps,
    ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
):
    columns = tl.arange(0, BLOCK)
    mask = columns < N
    gamma = tl.load(gamma_ptr + columns, mask=mask, other=0.0)
    dgamma = tl.zeros((BLOCK,), dtype=tl.float32)
    dbeta = tl.zeros((BLOCK,), dtype=tl.float32)

    first = tl.program_id(0) * ROWS
    for row in range(first, tl.minimum(first + ROWS, M)):
        offsets = row * N + columns
        x = tl.load(x_ptr + offsets, mask=mask, other=0.0)
        dy = tl.load(dy_ptr + offsets, mask=mask, other=0.0)

        # The forward pass again, which reads no more memory.
        centred = tl.where(mask, x - tl.sum(x, axis=0) / N, 0.0)
        r = tl.rsqrt(tl.sum(centred * centred, axis=0) / N + eps)
        x_hat = centred * r

        g = dy * gamma
        through_mean = tl.sum(g, axis=0) / N
        through_variance = x_hat * (tl.sum(g * x_hat, axis=0) / N)
        tl.store(dx_ptr + offsets, r * (g - through_mean - through_variance), mask=mask)

        dgamma += dy * x_hat
        dbeta += dy

    # Nothing reads the sums before the kernel ends, so the additions need no ordering.
    tl.atomic_add(dgamma_ptr + columns, dgamma, mask=mask, sem="relaxed")
    tl.atomic_add(dbeta_ptr + columns, dbeta, mask=mask, sem="relaxed")


def solve(x, gamma, dy, dx, dgamma, dbeta, eps):
    M, N = x.shape
    dgamma.zero_()
    dbeta.zero_()

    rows = 32
    backward_kernel[(triton.cdiv(M, rows),)](
        x, gamma, dy, dx, dgamma, dbeta, M, N, eps, ROWS=rows, BLOCK=triton.next_power_of_2(N), num_warps=8
    )
