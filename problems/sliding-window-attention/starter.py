import triton
import triton.language as tl


@triton.jit
def window_kernel(q_ptr, k_ptr, v_ptr, out_ptr, L, window, scale, D: tl.constexpr, BLOCK: tl.constexpr):
    # For BLOCK queries of one head:
    # 1. Find the oldest and the newest key that any of them sees.
    # 2. Run the online softmax over those keys. A row may see none of a tile.
    # 3. Divide, and store.
    pass


def solve(q, k, v, window, out):
    H, L, D = q.shape
    window_kernel[(triton.cdiv(L, 64), H)](q, k, v, out, L, window, D**-0.5, D, BLOCK=64)
