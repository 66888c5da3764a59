"""RMSNorm. A row is read once, and waits in registers for its sum of squares."""

import triton
import triton.language as tl


@triton.jit
def rmsnorm_kernel(x_ptr, gamma_ptr, out_ptr, N, eps, BLOCK_SIZE: tl.constexpr):
    columns = tl.arange(0, BLOCK_SIZE)
    offsets = tl.program_id(0) * N + columns
    mask = columns < N

    # A padding of zero adds nothing to the sum.
    x = tl.load(x_ptr + offsets, mask=mask, other=0.0)
    scale = tl.rsqrt(tl.sum(x * x, axis=0) / N + eps)

    gamma = tl.load(gamma_ptr + columns, mask=mask)
    tl.store(out_ptr + offsets, x * scale * gamma, mask=mask)


def solve(x, gamma, out, eps):
    M, N = x.shape
    rmsnorm_kernel[(M,)](x, gamma, out, N, eps, BLOCK_SIZE=triton.next_power_of_2(N))
