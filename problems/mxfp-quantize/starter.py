import triton
import triton.language as tl

# Exponent bits, mantissa bits, the largest exponent and the largest magnitude.
FORMATS = {
    "e4m3": (4, 3, 8, 448.0),
    "e5m2": (5, 2, 15, 57344.0),
    "e2m3": (2, 3, 2, 7.5),
    "e3m2": (3, 2, 4, 28.0),
    "e2m1": (2, 1, 2, 6.0),
}


@triton.jit
def quantize_kernel(
    x_ptr,
    scales_ptr,
    codes_ptr,
    block_count,
    EXPONENT_BITS: tl.constexpr,
    MANTISSA_BITS: tl.constexpr,
    EMAX: tl.constexpr,
    LARGEST: tl.constexpr,
    BLOCKS: tl.constexpr,
):
    # For BLOCKS blocks of 32 elements:
    # 1. Find each block's largest magnitude, and store its scale.
    # 2. Scale, saturate and round each element.
    # 3. Put the sign, exponent and mantissa together, and store the code.
    pass


def solve(x, fmt, scales, codes):
    block_count = scales.numel()
    blocks_per_program = 64
    grid = (triton.cdiv(block_count, blocks_per_program),)
    quantize_kernel[grid](x, scales, codes, block_count, *FORMATS[fmt], BLOCKS=blocks_per_program)
