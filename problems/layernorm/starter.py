import triton
import triton.language as tl


@triton.jit
def layernorm_kernel(x_ptr, gamma_ptr, beta_ptr, out_ptr, N, eps, BLOCK_SIZE: tl.constexpr):
    # 1. Load this program's row, and subtract its mean.
    # 2. Find the variance, without the padding.
    # 3. Normalise, apply gamma and beta, and store.
    pass


def solve(x, gamma, beta, out, eps):
    M, N = x.shape
    layernorm_kernel[(M,)](x, gamma, beta, out, N, eps, BLOCK_SIZE=triton.next_power_of_2(N))
