import triton
import triton.language as tl


@triton.jit
def compose(a1, b1, a2, b2):
    # Return the one step that does what (a1, b1) and then (a2, b2) do.
    return a2, b2


@triton.jit
def scan_kernel(
    u_ptr, delta_ptr, a_ptr, b_ptr, c_ptr, skip_ptr, out_ptr, state_ptr, D, N, L, CHUNK: tl.constexpr
):
    # For one channel of one sequence, and each chunk of steps:
    # 1. Make the pair (a, b) of each state and step.
    # 2. Scan the pairs along time, and apply them to the state from the chunk before.
    # 3. Store the outputs, and carry the last state on.
    pass


def solve(u, delta, A, B, C, skip, out, state):
    batch, D, L = u.shape
    N = A.shape[1]
    scan_kernel[(D, batch)](u, delta, A, B, C, skip, out, state, D, N, L, CHUNK=128)
