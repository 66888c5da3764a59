"""Max pooling. Each program owns a tile of outputs, and gathers their windows one position at a time."""

import triton
import triton.language as tl


@triton.jit
def pool_kernel(x_ptr, out_ptr, W, kH, kW, sH, sW, out_H, out_W, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    rows = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)[None, :]

    # The whole window of a valid output lies within the image, so this guards the loads too.
    mask = (rows < out_H) & (columns < out_W)

    corners = x_ptr + rows * sH * W + columns * sW
    best = tl.full((ROWS, COLUMNS), -float("inf"), tl.float32)
    for i in range(kH):
        for j in range(kW):
            best = tl.maximum(best, tl.load(corners + i * W + j, mask=mask))

    tl.store(out_ptr + rows * out_W + columns, best, mask=mask)


def solve(x, out, kH, kW, sH, sW):
    (_, W), (out_H, out_W) = x.shape, out.shape

    rows, columns = 8, 64
    grid = (triton.cdiv(out_W, columns), triton.cdiv(out_H, rows))
    pool_kernel[grid](x, out, W, kH, kW, sH, sW, out_H, out_W, ROWS=rows, COLUMNS=columns)
