import triton
import triton.language as tl


@triton.jit
def grey_kernel(image_ptr, out_ptr, pixel_count, BLOCK_SIZE: tl.constexpr):
    # 1. Number this program's pixels, and mask those past the last one.
    # 2. Load their red, green and blue, and convert each to float32.
    # 3. Store the weighted sum.
    pass


def solve(image, out):
    pixel_count = out.numel()

    block_size = 1024
    grey_kernel[(triton.cdiv(pixel_count, block_size),)](image, out, pixel_count, BLOCK_SIZE=block_size)
