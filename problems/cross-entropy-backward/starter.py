import triton
import triton.language as tl


@triton.jit
def gradient_kernel(logits_ptr, target_ptr, dlogits_ptr, V, scale, BLOCK_SIZE: tl.constexpr):
    # For this program's row:
    # 1. If it is ignored, store zeros.
    # 2. If not, walk along it to find its maximum and its sum of exponentials.
    # 3. Walk along it again, and store the gradient.
    pass


def solve(logits, target, dlogits):
    B, V = logits.shape

    scale = 1.0  # This should be 1 / n.
    gradient_kernel[(B,)](logits, target, dlogits, V, scale, BLOCK_SIZE=4096, num_warps=16)
