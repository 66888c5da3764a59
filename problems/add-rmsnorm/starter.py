import triton
import triton.language as tl


@triton.jit
def add_rmsnorm_kernel(x_ptr, residual_ptr, gamma_ptr, out_ptr, N, eps, BLOCK_SIZE: tl.constexpr):
    # 1. Load this program's row of x and of residual, and add them in float32.
    # 2. Find the mean of the sum's squares.
    # 3. Store the sum in residual, and its normalised form in out.
    pass


def solve(x, residual, gamma, out, eps):
    M, N = x.shape
    add_rmsnorm_kernel[(M,)](x, residual, gamma, out, N, eps, BLOCK_SIZE=triton.next_power_of_2(N))
