import triton
import triton.language as tl


@triton.jit(do_not_specialize=["down", "across"])
def negate(x_ptr, out_ptr, N, down, across):
    row, columns = tl.program_id(0), tl.arange(0, 8)
    x = tl.load(x_ptr + row * down + columns * across, columns < N)
    tl.store(out_ptr + row * N + columns, -x, columns < N)


def solve(x, out):
    negate[(len(x),)](x, out, x.shape[1], *x.stride())
