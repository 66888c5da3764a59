import triton
import triton.language as tl


@triton.jit
def kernel(x_ptr, wanted, k, flags, total, largest, N):
    i = tl.arange(0, 128)
    x = tl.load(x_ptr + i, i < N, other=0.0)
    tl.store(flags + i, tl.load(wanted + i, i < k) & (x > 0), i < k)
    tl.store(total, tl.sum(x))
    tl.store(largest, tl.max(tl.where(i < N, x, -float("inf"))))


def solve(x, wanted, k, flags, total, largest):
    kernel[(1,)](x, wanted, k, flags, total, largest, len(x))
