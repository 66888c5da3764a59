import triton
import triton.language as tl


@triton.jit
def conv_kernel(
    x_ptr, kernel_ptr, out_ptr, W, kH, kW, out_H, out_W, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    # 1. Find the rows and columns of this program's tile of outputs, and a mask for those that exist.
    # 2. For each tap, add the shifted tile of the image times that weight.
    # 3. Store the tile.
    pass


def solve(x, kernel, out):
    (_, W), (kH, kW), (out_H, out_W) = x.shape, kernel.shape, out.shape

    grid = (triton.cdiv(out_W, 64), triton.cdiv(out_H, 16))
    conv_kernel[grid](x, kernel, out, W, kH, kW, out_H, out_W, ROWS=16, COLUMNS=64)
