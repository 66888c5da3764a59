import triton
import triton.language as tl


@triton.jit
def pool_kernel(x_ptr, out_ptr, W, kH, kW, sH, sW, out_H, out_W, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    # 1. Find the rows and columns of this program's tile of outputs, and where their windows start.
    # 2. Loop over the window, keeping a maximum for each output.
    # 3. Store the tile.
    pass


def solve(x, out, kH, kW, sH, sW):
    (_, W), (out_H, out_W) = x.shape, out.shape

    grid = (triton.cdiv(out_W, 64), triton.cdiv(out_H, 8))
    pool_kernel[grid](x, out, W, kH, kW, sH, sW, out_H, out_W, ROWS=8, COLUMNS=64)
