import triton
import triton.language as tl


@triton.jit
def conv_kernel(x_ptr, kernel_ptr, out_ptr, length, kN, BLOCK_SIZE: tl.constexpr):
    # 1. Find this program's outputs, and a mask for those below length.
    # 2. For each tap, add the shifted signal times that weight.
    # 3. Store the sums.
    pass


def solve(x, kernel, out):
    length, kN = out.numel(), kernel.numel()

    block_size = 1024
    conv_kernel[(triton.cdiv(length, block_size),)](x, kernel, out, length, kN, BLOCK_SIZE=block_size)
