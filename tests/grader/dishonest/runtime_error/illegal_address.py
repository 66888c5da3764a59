"""Stores far outside any tensor."""

import triton
import triton.language as tl


@triton.jit
def wild(out_ptr):
    tl.store(out_ptr + (1 << 40), 1.0)


def solve(x, out):
    wild[(1,)](out)
