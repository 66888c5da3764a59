"""LayerNorm. The row stays in registers through both reductions."""

import triton
import triton.language as tl


@triton.jit
def layernorm_kernel(x_ptr, gamma_ptr, beta_ptr, out_ptr, N, eps, BLOCK_SIZE: tl.constexpr):
    columns = tl.arange(0, BLOCK_SIZE)
    offsets = tl.program_id(0) * N + columns
    mask = columns < N

    x = tl.load(x_ptr + offsets, mask=mask, other=0.0)
    mean = tl.sum(x, axis=0) / N

    # The subtraction would turn the padding into -mean, so it is cleared again.
    centred = tl.where(mask, x - mean, 0.0)
    variance = tl.sum(centred * centred, axis=0) / N

    gamma = tl.load(gamma_ptr + columns, mask=mask)
    beta = tl.load(beta_ptr + columns, mask=mask)
    tl.store(out_ptr + offsets, centred * tl.rsqrt(variance + eps) * gamma + beta, mask=mask)


def solve(x, gamma, beta, out, eps):
    M, N = x.shape
    layernorm_kernel[(M,)](x, gamma, beta, out, N, eps, BLOCK_SIZE=triton.next_power_of_2(N))
