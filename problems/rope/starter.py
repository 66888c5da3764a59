import triton
import triton.language as tl


@triton.jit
def rope_kernel(x_ptr, cos_ptr, sin_ptr, out_ptr, pair_count, BLOCK_SIZE: tl.constexpr):
    # For BLOCK_SIZE pairs, numbered through all the rows:
    # 1. Load each pair's cosine, sine and two features.
    # 2. Rotate the pair and store it.
    pass


def solve(x, cos, sin, out):
    pair_count = cos.numel()

    block_size = 512
    rope_kernel[(triton.cdiv(pair_count, block_size),)](x, cos, sin, out, pair_count, BLOCK_SIZE=block_size)
