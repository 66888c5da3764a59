import torch
import triton
import triton.language as tl


@triton.jit
def summary_kernel(x_ptr, means_ptr, squares_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Store this block's mean, and the sum of its squared distances from that mean.
    pass


@triton.jit
def merge_kernel(means_ptr, squares_ptr, mean_ptr, variance_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 2. Work out how many elements each block had, and merge the summaries.
    pass


def solve(x, mean, variance):
    N = x.numel()

    blocks = triton.cdiv(N, 4096)
    means = torch.empty(blocks, device=x.device)
    squares = torch.empty(blocks, device=x.device)
    summary_kernel[(blocks,)](x, means, squares, N, BLOCK_SIZE=4096)
    merge_kernel[(1,)](means, squares, mean, variance, N, BLOCK_SIZE=4096)
