"""Colour to grey. Each lane reads the three bytes of one pixel, and writes one float."""

import triton
import triton.language as tl


@triton.jit
def grey_kernel(image_ptr, out_ptr, pixel_count, BLOCK_SIZE: tl.constexpr):
    pixels = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    mask = pixels < pixel_count

    # The three loads fall in the same sectors, so device memory delivers each byte once.
    red_ptrs = image_ptr + 3 * pixels
    red = tl.load(red_ptrs, mask=mask).to(tl.float32)
    green = tl.load(red_ptrs + 1, mask=mask).to(tl.float32)
    blue = tl.load(red_ptrs + 2, mask=mask).to(tl.float32)

    tl.store(out_ptr + pixels, 0.299 * red + 0.587 * green + 0.114 * blue, mask=mask)


def solve(image, out):
    pixel_count = out.numel()

    block_size = 1024
    grey_kernel[(triton.cdiv(pixel_count, block_size),)](image, out, pixel_count, BLOCK_SIZE=block_size)
