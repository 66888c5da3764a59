import torch
import triton
import triton.language as tl


@triton.jit
def block_kernel(x_ptr, values_ptr, indices_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Store this block's largest value, and the lowest index in x that holds it.
    pass


@triton.jit
def final_kernel(values_ptr, indices_ptr, out_ptr, blocks, BLOCK_SIZE: tl.constexpr):
    # 2. Pick the best of the blocks' pairs, and store its index.
    pass


def solve(x, out):
    N = x.numel()

    blocks = triton.cdiv(N, 4096)
    values = torch.empty(blocks, device=x.device)
    indices = torch.empty(blocks, dtype=torch.int32, device=x.device)
    block_kernel[(blocks,)](x, values, indices, N, BLOCK_SIZE=4096)
    final_kernel[(1,)](values, indices, out, blocks, BLOCK_SIZE=4096)
