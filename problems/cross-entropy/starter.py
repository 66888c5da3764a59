import triton
import triton.language as tl


@triton.jit
def cross_entropy_kernel(logits_ptr, target_ptr, loss_ptr, B, C, BLOCK_SIZE: tl.constexpr):
    # 1. Load this program's row, and find its maximum and its sum of exponentials.
    # 2. Load the target's logit, and work out the row's loss.
    # 3. Add the row's share to the mean.
    pass


def solve(logits, target, loss):
    B, C = logits.shape
    cross_entropy_kernel[(B,)](logits, target, loss, B, C, BLOCK_SIZE=triton.next_power_of_2(C))
