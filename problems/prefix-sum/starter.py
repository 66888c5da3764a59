import torch
import triton
import triton.language as tl


@triton.jit
def totals_kernel(x_ptr, totals_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Store the total of this block.
    pass


@triton.jit
def scan_kernel(x_ptr, totals_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 2. Add up the totals of the blocks before this one.
    # 3. Scan this block, add that carry, and store it.
    pass


def solve(x, out):
    N = x.numel()

    blocks = triton.cdiv(N, 4096)
    totals = torch.empty(blocks, device=x.device)
    totals_kernel[(blocks,)](x, totals, N, BLOCK_SIZE=4096)
    scan_kernel[(blocks,)](x, totals, out, N, BLOCK_SIZE=4096)
