"""MX quantisation for the leaderboard: one addition does the rounding, and x does not stay in the cache."""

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
def bits_of(value):
    return value.to(tl.int32, bitcast=True)


@triton.jit
def with_exponent_field(field):
    return (field << 23).to(tl.float32, bitcast=True)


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
    blocks = tl.program_id(0) * BLOCKS + tl.arange(0, BLOCKS)
    offsets = blocks[:, None] * 32 + tl.arange(0, 32)[None, :]
    present = blocks < block_count
    x = tl.load(x_ptr + offsets, mask=present[:, None], other=0.0, eviction_policy="evict_first")

    # Exponents keep float32's bias of 127 throughout, which is also the bias of a scale.
    scale = tl.maximum((bits_of(tl.max(tl.abs(x), axis=1)) >> 23) - EMAX, 0)
    tl.store(scales_ptr + blocks, scale.to(tl.uint8), mask=present)
    scaled = tl.minimum(tl.abs(x) * with_exponent_field(254 - scale)[:, None], LARGEST)

    emin = 129 - (1 << (EXPONENT_BITS - 1))
    exponent = tl.maximum(bits_of(scaled) >> 23, emin)

    # The anchor's last bit is worth one step of the format. So the sum is rounded to whole steps, with ties
    # to even, and its low bits count them.
    anchor = with_exponent_field(exponent + 23 - MANTISSA_BITS)
    steps = bits_of(scaled + anchor) - bits_of(anchor)

    code = ((exponent - emin) << MANTISSA_BITS) + steps
    code |= (bits_of(x) >> 31) & (1 << (EXPONENT_BITS + MANTISSA_BITS))
    tl.store(codes_ptr + offsets, code.to(tl.uint8), mask=present[:, None])


def solve(x, fmt, scales, codes):
    block_count = scales.numel()
    quantize_kernel[(triton.cdiv(block_count, 32),)](x, scales, codes, block_count, *FORMATS[fmt], BLOCKS=32)
