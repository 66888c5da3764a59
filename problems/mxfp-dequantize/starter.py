import triton
import triton.language as tl

# Exponent bits and mantissa bits.
FORMATS = {"e4m3": (4, 3), "e5m2": (5, 2), "e2m3": (2, 3), "e3m2": (3, 2), "e2m1": (2, 1)}


@triton.jit
def dequantize_kernel(
    scales_ptr,
    codes_ptr,
    out_ptr,
    block_count,
    EXPONENT_BITS: tl.constexpr,
    MANTISSA_BITS: tl.constexpr,
    BLOCKS: tl.constexpr,
):
    # For BLOCKS blocks of 32 elements:
    # 1. Load the codes, and one scale for each block.
    # 2. Turn each code into its value.
    # 3. Multiply by the scale, and store.
    pass


def solve(scales, codes, fmt, out):
    block_count = scales.numel()
    blocks_per_program = 64
    grid = (triton.cdiv(block_count, blocks_per_program),)
    dequantize_kernel[grid](scales, codes, out, block_count, *FORMATS[fmt], BLOCKS=blocks_per_program)
