"""Cross-entropy. Each program turns one row into one number, and adds that to the mean."""

import triton
import triton.language as tl


@triton.jit
def cross_entropy_kernel(logits_ptr, target_ptr, loss_ptr, B, C, BLOCK_SIZE: tl.constexpr):
    row = tl.program_id(0)
    row_ptr = logits_ptr + row * C
    columns = tl.arange(0, BLOCK_SIZE)

    logits = tl.load(row_ptr + columns, mask=columns < C, other=-float("inf"))
    largest = tl.max(logits, axis=0)
    total = tl.sum(tl.exp(logits - largest), axis=0)

    # The target's probability could round to zero, so only its logarithm is ever formed.
    chosen = tl.load(row_ptr + tl.load(target_ptr + row))
    row_loss = tl.log(total) + (largest - chosen)
    tl.atomic_add(loss_ptr, row_loss / B, sem="relaxed")


def solve(logits, target, loss):
    B, C = logits.shape

    loss.zero_()
    cross_entropy_kernel[(B,)](logits, target, loss, B, C, BLOCK_SIZE=triton.next_power_of_2(C))
