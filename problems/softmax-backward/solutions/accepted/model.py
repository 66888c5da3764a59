"""The backward pass of softmax. One dot product for each row stands in for the whole Jacobian."""

import triton
import triton.language as tl


@triton.jit
def softmax_backward_kernel(y_ptr, dy_ptr, dx_ptr, N, BLOCK_SIZE: tl.constexpr):
    columns = tl.arange(0, BLOCK_SIZE)
    offsets = tl.program_id(0) * N + columns
    mask = columns < N

    y = tl.load(y_ptr + offsets, mask=mask, other=0.0)
    dy = tl.load(dy_ptr + offsets, mask=mask, other=0.0)

    # The weights add up to 1, so this is a mean of dy. Only differences from it flow back.
    mean = tl.sum(y * dy, axis=0)
    tl.store(dx_ptr + offsets, y * (dy - mean), mask=mask)


def solve(y, dy, dx):
    M, N = y.shape
    softmax_backward_kernel[(M,)](y, dy, dx, N, BLOCK_SIZE=triton.next_power_of_2(N))
