import triton
import triton.language as tl


@triton.jit
def update(x_ptr, row_ptr, evens_ptr, n, factor):
    i = tl.arange(0, 32)
    x = tl.load(x_ptr + i, i < n)
    tl.store(row_ptr + i, tl.load(row_ptr + i, i < n) + factor * x, i < n)
    tl.store(evens_ptr + i // 2, x, (i < n) & (i % 2 == 0))


def solve(x, row, N, mode, table, evens):
    update[(1,)](x, table[row.item()], evens, len(x), N if mode == "add" else -N)
