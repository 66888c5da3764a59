import triton
import triton.language as tl


@triton.jit
def quantize_kernel(
    x_ptr, out_ptr, n, lo, hi, levels, lut_min, seed, STOCHASTIC: tl.constexpr, BLOCK_SIZE: tl.constexpr
):
    # For BLOCK_SIZE elements:
    # 1. Clamp, and count the steps from the lowest level.
    # 2. Add the noise if there is any, and round to a level.
    # 3. Apply the floor, and store.
    pass


def solve(x, lo, hi, levels, lut_min, stochastic, seed, out):
    n = x.numel()
    block_size = 1024
    quantize_kernel[(triton.cdiv(n, block_size),)](
        x, out, n, lo, hi, levels, lut_min, seed, STOCHASTIC=stochastic, BLOCK_SIZE=block_size
    )
