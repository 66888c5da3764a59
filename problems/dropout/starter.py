import triton
import triton.language as tl


@triton.jit
def dropout_kernel(x_ptr, mask_ptr, out_ptr, scale, N, BLOCK_SIZE: tl.constexpr):
    # 1. Compute this program's offsets, and which of them are below N.
    # 2. Load x and the mask.
    # 3. Store every element: scaled if it is kept, and zero if it is dropped.
    pass


def solve(x, mask, out, p):
    N = x.numel()

    block_size = 1024
    dropout_kernel[(triton.cdiv(N, block_size),)](x, mask, out, 1 / (1 - p), N, BLOCK_SIZE=block_size)
