import triton
import triton.language as tl


@triton.jit
def top_k_kernel(x_ptr, values_ptr, indices_ptr, N, k, BLOCK_SIZE: tl.constexpr):
    # 1. Load this program's row.
    # 2. k times: store its maximum and that column, and strike the column out.
    pass


def solve(x, k, values, indices):
    M, N = x.shape
    top_k_kernel[(M,)](x, values, indices, N, k, BLOCK_SIZE=triton.next_power_of_2(N))
