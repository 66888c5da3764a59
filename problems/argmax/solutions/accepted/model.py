"""Argmax in two stages: the best pair of value and index in each block, and then the best of those."""

import torch
import triton
import triton.language as tl

# N is at most the square of this, so the blocks' winners fit in one block.
BLOCK_SIZE = 4096


@triton.jit
def best_pair(values, indices, N):
    best = tl.max(values)
    return best, tl.min(tl.where(values == best, indices, N))


@triton.jit
def block_kernel(x_ptr, values_ptr, indices_ptr, N, BLOCK_SIZE: tl.constexpr):
    block = tl.program_id(0)
    offsets = block * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    x = tl.load(x_ptr + offsets, mask=offsets < N, other=-float("inf"))

    value, index = best_pair(x, offsets, N)
    tl.store(values_ptr + block, value)
    tl.store(indices_ptr + block, index)


@triton.jit
def final_kernel(values_ptr, indices_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    blocks = tl.arange(0, BLOCK_SIZE)
    mask = blocks < tl.cdiv(N, BLOCK_SIZE)
    values = tl.load(values_ptr + blocks, mask=mask, other=-float("inf"))
    indices = tl.load(indices_ptr + blocks, mask=mask)

    _, index = best_pair(values, indices, N)
    tl.store(out_ptr, index)


def solve(x, out):
    N = x.numel()

    blocks = triton.cdiv(N, BLOCK_SIZE)
    values = torch.empty(blocks, device=x.device)
    indices = torch.empty(blocks, dtype=torch.int32, device=x.device)
    block_kernel[(blocks,)](x, values, indices, N, BLOCK_SIZE)
    final_kernel[(1,)](values, indices, out, N, BLOCK_SIZE)
