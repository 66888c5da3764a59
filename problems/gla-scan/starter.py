import triton
import triton.language as tl


@triton.jit
def scan_kernel(q_ptr, k_ptr, v_ptr, lambdas_ptr, out_ptr, L, D: tl.constexpr):
    # For one head, start from a zero state and normaliser, in float32. At each of the L steps:
    # 1. Load q, k, v and the gate, and clamp the gate.
    # 2. Update the state and the normaliser.
    # 3. Store the output.
    pass


def solve(q, k, v, lambdas, out):
    B, H, L, D = q.shape
    scan_kernel[(B * H,)](q, k, v, lambdas, out, L, D)
