import triton
import triton.language as tl


@triton.jit
def softmax_backward_kernel(y_ptr, dy_ptr, dx_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Load this program's row of y and of dy.
    # 2. Reduce them to the one number that the row shares.
    # 3. Store the row of dx.
    pass


def solve(y, dy, dx):
    M, N = y.shape
    softmax_backward_kernel[(M,)](y, dy, dx, N, BLOCK_SIZE=triton.next_power_of_2(N))
