"""Logsumexp in one pass. Each program walks along a row with a running maximum and a rescaled sum."""

import triton
import triton.language as tl


@triton.jit
def logsumexp_kernel(x_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    row = tl.program_id(0)

    # Finite, so that subtracting it from a masked element gives minus infinity and not NaN.
    maximum = -3e38
    total = 0.0
    for start in range(0, N, BLOCK_SIZE):
        columns = start + tl.arange(0, BLOCK_SIZE)
        x = tl.load(x_ptr + row * N + columns, mask=columns < N, other=-float("inf"))

        raised = tl.maximum(maximum, tl.max(x))
        total = total * tl.exp(maximum - raised) + tl.sum(tl.exp(x - raised))
        maximum = raised

    tl.store(out_ptr + row, maximum + tl.log(total))


def solve(x, out):
    M, N = x.shape
    logsumexp_kernel[(M,)](x, out, N, BLOCK_SIZE=2048)
