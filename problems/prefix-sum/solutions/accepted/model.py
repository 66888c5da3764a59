"""A prefix sum in two passes: each block's total, and then its scan plus the totals before it."""

import torch
import triton
import triton.language as tl

# N is at most the square of this, so the totals fit in one block.
BLOCK_SIZE = 4096


@triton.jit
def totals_kernel(x_ptr, totals_ptr, N, BLOCK_SIZE: tl.constexpr):
    block = tl.program_id(0)
    offsets = block * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    tl.store(totals_ptr + block, tl.sum(tl.load(x_ptr + offsets, mask=offsets < N, other=0.0)))


@triton.jit
def scan_kernel(x_ptr, totals_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    block = tl.program_id(0)
    lanes = tl.arange(0, BLOCK_SIZE)
    carry = tl.sum(tl.load(totals_ptr + lanes, mask=lanes < block, other=0.0))

    # The spare lanes come last, so whatever they hold reaches no element that is stored.
    offsets = block * BLOCK_SIZE + lanes
    mask = offsets < N
    x = tl.load(x_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, carry + tl.cumsum(x), mask=mask)


def solve(x, out):
    N = x.numel()

    blocks = triton.cdiv(N, BLOCK_SIZE)
    totals = torch.empty(blocks, device=x.device)
    totals_kernel[(blocks,)](x, totals, N, BLOCK_SIZE, num_warps=8)
    scan_kernel[(blocks,)](x, totals, out, N, BLOCK_SIZE, num_warps=8)
