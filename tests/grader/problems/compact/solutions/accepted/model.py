import triton
import triton.language as tl


@triton.jit
def compact(x_ptr, out_ptr, count_ptr, N):
    i = tl.program_id(0) * 32 + tl.arange(0, 32)
    x = tl.load(x_ptr + i, i < N, other=0.0)
    keep = (x > 0).to(tl.int32)
    start = tl.atomic_add(count_ptr, tl.sum(keep))
    tl.store(out_ptr + start + tl.cumsum(keep) - 1, x, x > 0)


def solve(x, out, count):
    count.zero_()
    compact[(triton.cdiv(len(x), 32),)](x, out, count, len(x))
