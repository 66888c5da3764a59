import torch
import triton
import triton.language as tl


@triton.jit
def partial_kernel(a_ptr, b_ptr, partials_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Loop over this program's tiles, and accumulate their products.
    # 2. Store their sum in this program's slot.
    pass


@triton.jit
def total_kernel(partials_ptr, out_ptr, programs, BLOCK_SIZE: tl.constexpr):
    # 3. Add up the slots.
    pass


def solve(a, b, out):
    N = a.numel()

    programs = min(triton.cdiv(N, 1024), 1024)
    partials = torch.empty(programs, device=a.device)
    partial_kernel[(programs,)](a, b, partials, N, BLOCK_SIZE=1024)
    total_kernel[(1,)](partials, out, programs, BLOCK_SIZE=1024)
