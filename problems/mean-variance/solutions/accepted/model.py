"""Mean and variance in one pass over x. Each block is summarised, and one program merges the summaries."""

import torch
import triton
import triton.language as tl

# N is at most the square of this, so the summaries fit in one block.
BLOCK_SIZE = 4096


@triton.jit
def count_in(block, N, BLOCK_SIZE: tl.constexpr):
    return tl.minimum(N - block * BLOCK_SIZE, BLOCK_SIZE)


@triton.jit
def summary_kernel(x_ptr, means_ptr, squares_ptr, N, BLOCK_SIZE: tl.constexpr):
    block = tl.program_id(0)
    offsets = block * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    mask = offsets < N

    x = tl.load(x_ptr + offsets, mask=mask, other=0.0)
    mean = tl.sum(x) / count_in(block, N, BLOCK_SIZE)
    distances = tl.where(mask, x - mean, 0.0)
    tl.store(means_ptr + block, mean)
    tl.store(squares_ptr + block, tl.sum(distances * distances))


@triton.jit
def merge_kernel(means_ptr, squares_ptr, mean_ptr, variance_ptr, N, BLOCK_SIZE: tl.constexpr):
    blocks = tl.arange(0, BLOCK_SIZE)
    counts = tl.maximum(count_in(blocks, N, BLOCK_SIZE), 0)
    means = tl.load(means_ptr + blocks, mask=counts > 0, other=0.0)
    squares = tl.load(squares_ptr + blocks, mask=counts > 0, other=0.0)

    # The spread within the blocks, and the spread between them.
    mean = tl.sum(counts * means) / N
    shifts = means - mean
    tl.store(mean_ptr, mean)
    tl.store(variance_ptr, tl.sum(squares + counts * shifts * shifts) / N)


def solve(x, mean, variance):
    N = x.numel()

    blocks = triton.cdiv(N, BLOCK_SIZE)
    means = torch.empty(blocks, device=x.device)
    squares = torch.empty(blocks, device=x.device)
    summary_kernel[(blocks,)](x, means, squares, N, BLOCK_SIZE)
    merge_kernel[(1,)](means, squares, mean, variance, N, BLOCK_SIZE)
