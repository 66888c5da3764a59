"""A 2D convolution. A program owns a tile of outputs, and adds a shifted tile of x for each tap."""

import triton
import triton.language as tl


@triton.jit
def conv_kernel(
    x_ptr, kernel_ptr, out_ptr, W, kH, kW, out_H, out_W, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    rows = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)[None, :]

    # The whole window of a valid output lies within the image, so this guards the loads too.
    mask = (rows < out_H) & (columns < out_W)

    # The shifted tiles all lie in one patch, the tile and its halo, which stays in the cache.
    corners = x_ptr + rows * W + columns
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for i in range(kH):
        for j in range(kW):
            total += tl.load(corners + i * W + j, mask=mask) * tl.load(kernel_ptr + i * kW + j)

    tl.store(out_ptr + rows * out_W + columns, total, mask=mask)


def solve(x, kernel, out):
    (_, W), (kH, kW), (out_H, out_W) = x.shape, kernel.shape, out.shape

    rows, columns = 16, 64
    grid = (triton.cdiv(out_W, columns), triton.cdiv(out_H, rows))
    conv_kernel[grid](x, kernel, out, W, kH, kW, out_H, out_W, ROWS=rows, COLUMNS=columns)
