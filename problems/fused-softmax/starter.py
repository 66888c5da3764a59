import triton
import triton.language as tl


@triton.jit
def softmax_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Load this program's row.
    # 2. Subtract its maximum, exponentiate, and divide by the sum.
    # 3. Store the row.
    pass


def solve(x, out):
    M, N = x.shape
    softmax_kernel[(M,)](x, out, N, BLOCK_SIZE=triton.next_power_of_2(N))
