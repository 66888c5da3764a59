import torch
import triton
import triton.language as tl


@triton.jit
def maximum_kernel(x_ptr, largest_ptr, count, BLOCK_SIZE: tl.constexpr):
    # Raise the value at largest_ptr to the largest magnitude among this program's elements.
    pass


@triton.jit
def quantize_kernel(
    x_ptr, largest_ptr, packed_ptr, scales_ptr, tensor_scale_ptr, count, BLOCKS: tl.constexpr
):
    # x holds count blocks of 16 elements. For this program's BLOCKS of them:
    # 1. Work out the tensor's scale, and each block's.
    # 2. Divide by them, and round to codes.
    # 3. Pack the codes in pairs, and store everything.
    pass


def solve(x, packed, scales, tensor_scale):
    largest = torch.zeros(1, dtype=torch.float32, device=x.device)
    maximum_kernel[(triton.cdiv(x.numel(), 8192),)](x, largest, x.numel(), BLOCK_SIZE=8192, num_warps=8)

    count = scales.numel()
    quantize_kernel[(triton.cdiv(count, 128),)](x, largest, packed, scales, tensor_scale, count, BLOCKS=128)
