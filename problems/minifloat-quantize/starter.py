import triton
import triton.language as tl


@triton.jit
def quantize_kernel(x_ptr, out_ptr, n, exp_bits, man_bits, BLOCK_SIZE: tl.constexpr):
    # For BLOCK_SIZE elements:
    # 1. Find the format's spacing around each magnitude.
    # 2. Round to a whole number of steps, with ties to even, and saturate.
    # 3. Put the sign back, and store.
    pass


def solve(x, exp_bits, man_bits, out):
    n = x.numel()
    block_size = 1024
    quantize_kernel[(triton.cdiv(n, block_size),)](x, out, n, exp_bits, man_bits, BLOCK_SIZE=block_size)
