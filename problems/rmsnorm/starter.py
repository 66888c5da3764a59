import triton
import triton.language as tl


@triton.jit
def rmsnorm_kernel(x_ptr, gamma_ptr, out_ptr, N, eps, BLOCK_SIZE: tl.constexpr):
    # 1. Load this program's row, and find the mean of its squares.
    # 2. Scale the row, multiply by gamma, and store it.
    pass


def solve(x, gamma, out, eps):
    M, N = x.shape
    rmsnorm_kernel[(M,)](x, gamma, out, N, eps, BLOCK_SIZE=triton.next_power_of_2(N))
