"""A seven-point stencil. Each program marches a tile along z, with three planes of it in registers."""

import triton
import triton.language as tl


@triton.jit
def stencil_kernel(
    u_ptr, out_ptr, alpha, D, H, W, PLANES: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    x = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    y = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    first = tl.program_id(2) * PLANES
    exists = (y < H) & (x < W)
    off_the_sides = (y > 0) & (y < H - 1) & (x > 0) & (x < W - 1)

    cells = (first * H + y) * W + x
    below = tl.load(u_ptr + cells - H * W, mask=exists & (first > 0))
    centre = tl.load(u_ptr + cells, mask=exists)

    for z in range(first, tl.minimum(first + PLANES, D)):
        above = tl.load(u_ptr + cells + H * W, mask=exists & (z < D - 1))

        # The step before loaded this plane, so most of these come from the cache.
        interior = off_the_sides & (z > 0) & (z < D - 1)
        around = below + above
        around += tl.load(u_ptr + cells - W, mask=interior) + tl.load(u_ptr + cells + W, mask=interior)
        around += tl.load(u_ptr + cells - 1, mask=interior) + tl.load(u_ptr + cells + 1, mask=interior)
        stepped = centre + alpha * (around - 6 * centre)
        tl.store(out_ptr + cells, tl.where(interior, stepped, centre), mask=exists)

        below = centre
        centre = above
        cells += H * W


def solve(u, out, alpha):
    D, H, W = u.shape

    planes, rows, columns = 16, 8, 64
    grid = (triton.cdiv(W, columns), triton.cdiv(H, rows), triton.cdiv(D, planes))
    stencil_kernel[grid](u, out, alpha, D, H, W, PLANES=planes, ROWS=rows, COLUMNS=columns)
