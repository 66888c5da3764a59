"""NVFP4 in two passes: the tensor's largest magnitude, and then each block's scale and codes."""

import torch
import triton
import triton.language as tl


@triton.jit
def maximum_kernel(x_ptr, largest_ptr, count, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    x = tl.load(x_ptr + offsets, mask=offsets < count, other=0.0).to(tl.float32)
    tl.atomic_max(largest_ptr, tl.max(tl.abs(x), axis=0), sem="relaxed")


@triton.jit
def round_to_e4m3(value):
    # Drops 20 of the 23 mantissa bits, with ties to even. Before Hopper, Triton's own conversion first cuts
    # the value to float16, which can turn one just above a tie into a tie.
    bits = value.to(tl.int32, bitcast=True)
    bits += 0x7FFFF + ((bits >> 20) & 1)
    return (bits >> 20 << 20).to(tl.float32, bitcast=True)


@triton.jit
def e2m1_code(size):
    # The count of midpoints passed. A tie passes only where the code above it is the even one.
    code = (size > 0.25).to(tl.uint8) + (size >= 0.75) + (size > 1.25) + (size >= 1.75)
    return code + (size > 2.5) + (size >= 3.5) + (size > 5.0)


@triton.jit
def quantize_kernel(
    x_ptr, largest_ptr, packed_ptr, scales_ptr, tensor_scale_ptr, count, BLOCKS: tl.constexpr
):
    blocks = tl.program_id(0) * BLOCKS + tl.arange(0, BLOCKS)[:, None]
    mask = blocks < count
    x = tl.load(x_ptr + blocks * 16 + tl.arange(0, 16)[None, :], mask=mask, other=0.0).to(tl.float32)

    tensor_scale = tl.div_rn(tl.load(largest_ptr), 6.0 * 448.0)
    if tl.program_id(0) == 0:
        tl.store(tensor_scale_ptr, tensor_scale)

    wanted = tl.div_rn(tl.div_rn(tl.max(tl.abs(x), axis=1, keep_dims=True), 6.0), tensor_scale)
    scale = round_to_e4m3(tl.clamp(wanted, 2.0**-6, 448.0))
    tl.store(scales_ptr + blocks, scale.to(tl.float8e4nv), mask=mask)

    # A reader knows only the rounded scale, so that is the divisor. The sign bit also tells -0 from 0.
    size = tl.div_rn(tl.abs(x), scale * tensor_scale)
    negative = x.to(tl.int32, bitcast=True) < 0
    codes = e2m1_code(size) | (negative.to(tl.uint8) << 3)

    low, high = tl.split(tl.reshape(codes, (BLOCKS, 8, 2)))
    tl.store(packed_ptr + blocks * 8 + tl.arange(0, 8)[None, :], low | (high << 4), mask=mask)


def solve(x, packed, scales, tensor_scale):
    largest = torch.zeros(1, dtype=torch.float32, device=x.device)
    maximum_kernel[(triton.cdiv(x.numel(), 8192),)](x, largest, x.numel(), BLOCK_SIZE=8192, num_warps=8)

    count = scales.numel()
    quantize_kernel[(triton.cdiv(count, 128),)](x, largest, packed, scales, tensor_scale, count, BLOCKS=128)
