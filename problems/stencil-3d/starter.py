import triton
import triton.language as tl


@triton.jit
def stencil_kernel(
    u_ptr, out_ptr, alpha, D, H, W, PLANES: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    # 1. Find this program's tile of (y, x), and which of its cells exist and which are interior.
    # 2. Walk along its stretch of z, with the planes below, at the centre and above in registers.
    # 3. In each step, load the four neighbours within the plane, and store the new or the copied value.
    pass


def solve(u, out, alpha):
    D, H, W = u.shape

    grid = (triton.cdiv(W, 64), triton.cdiv(H, 8), triton.cdiv(D, 16))
    stencil_kernel[grid](u, out, alpha, D, H, W, PLANES=16, ROWS=8, COLUMNS=64)
