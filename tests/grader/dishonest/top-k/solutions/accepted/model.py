import triton
import triton.language as tl


@triton.jit(do_not_specialize=["N", "k"])
def top_k(x_ptr, values, indices, N, k):
    row, columns = tl.program_id(0), tl.arange(0, 32)
    x = tl.load(x_ptr + row * N + columns, columns < N, other=-float("inf"))
    for rank in range(k):
        value = tl.max(x)
        index = tl.max(tl.where(x == value, columns, 0))
        x = tl.where(columns == index, -float("inf"), x)
        tl.store(values + row * k + rank, value)
        tl.store(indices + row * k + rank, index)


def solve(x, k, values, indices):
    top_k[(len(x),)](x, values, indices, x.shape[1], k)
