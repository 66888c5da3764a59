"""The residual addition and RMSNorm. Memory holds bfloat16, and registers hold float32."""

import triton
import triton.language as tl


@triton.jit
def add_rmsnorm_kernel(x_ptr, residual_ptr, gamma_ptr, out_ptr, N, eps, BLOCK_SIZE: tl.constexpr):
    columns = tl.arange(0, BLOCK_SIZE)
    offsets = tl.program_id(0) * N + columns
    mask = columns < N

    x = tl.load(x_ptr + offsets, mask=mask, other=0.0).to(tl.float32)
    residual = tl.load(residual_ptr + offsets, mask=mask, other=0.0).to(tl.float32)
    gamma = tl.load(gamma_ptr + columns, mask=mask).to(tl.float32)

    total = x + residual
    scale = tl.rsqrt(tl.sum(total * total, axis=0) / N + eps)

    # Each store rounds to bfloat16, and nothing before it does.
    tl.store(residual_ptr + offsets, total, mask=mask)
    tl.store(out_ptr + offsets, total * scale * gamma, mask=mask)


def solve(x, residual, gamma, out, eps):
    M, N = x.shape
    add_rmsnorm_kernel[(M,)](x, residual, gamma, out, N, eps, BLOCK_SIZE=triton.next_power_of_2(N))
