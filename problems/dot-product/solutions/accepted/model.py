"""A dot product in two stages. The order of the additions is fixed, so every run gives the same bits."""

import torch
import triton
import triton.language as tl

BLOCK_SIZE = 1024


@triton.jit
def partial_kernel(a_ptr, b_ptr, partials_ptr, N, BLOCK_SIZE: tl.constexpr):
    program = tl.program_id(0)

    # Each lane keeps its own sum, so the lanes need to meet only once, after the loop.
    sums = tl.zeros((BLOCK_SIZE,), tl.float32)
    for start in range(program * BLOCK_SIZE, N, tl.num_programs(0) * BLOCK_SIZE):
        offsets = start + tl.arange(0, BLOCK_SIZE)
        mask = offsets < N
        a = tl.load(a_ptr + offsets, mask=mask, other=0.0)
        b = tl.load(b_ptr + offsets, mask=mask, other=0.0)
        sums += a * b

    tl.store(partials_ptr + program, tl.sum(sums))


@triton.jit
def total_kernel(partials_ptr, out_ptr, programs, BLOCK_SIZE: tl.constexpr):
    slots = tl.arange(0, BLOCK_SIZE)
    partials = tl.load(partials_ptr + slots, mask=slots < programs, other=0.0)
    tl.store(out_ptr, tl.sum(partials))


def solve(a, b, out):
    N = a.numel()

    # No more partial sums than fit in the second kernel's one block.
    programs = min(triton.cdiv(N, BLOCK_SIZE), BLOCK_SIZE)
    partials = torch.empty(programs, device=a.device)
    partial_kernel[(programs,)](a, b, partials, N, BLOCK_SIZE)
    total_kernel[(1,)](partials, out, programs, BLOCK_SIZE)
