"""Has a kernel that waits for a flag which nothing sets."""

import torch
import triton
import triton.language as tl


@triton.jit
def spin(flag_ptr):
    while tl.atomic_add(flag_ptr, 0) == 0:
        pass


def solve(x, out):
    spin[(1,)](torch.zeros(1, dtype=torch.int32, device="cuda"))
