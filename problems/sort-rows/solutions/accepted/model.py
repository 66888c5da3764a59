"""A bitonic sort. A program keeps its row on the chip through all the steps of the network."""

import triton
import triton.language as tl


@triton.jit
def sort_kernel(x_ptr, out_ptr, N, LENGTH: tl.constexpr):
    places = tl.arange(0, LENGTH)
    offsets = tl.program_id(0) * N + places
    mask = places < N

    # The padding sorts to the end, which is not stored.
    x = tl.load(x_ptr + offsets, mask=mask, other=float("inf"))

    size = 2
    while size <= LENGTH:
        # Runs of this size ascend and descend in turn, so that each two make a bitonic one.
        ascending = (places & size) == 0
        distance = size // 2
        while distance > 0:
            partner = tl.gather(x, places ^ distance, axis=0)
            is_lower = (places & distance) == 0
            x = tl.where(is_lower == ascending, tl.minimum(x, partner), tl.maximum(x, partner))
            distance //= 2
        size *= 2

    tl.store(out_ptr + offsets, x, mask=mask)


def solve(x, out):
    M, N = x.shape
    sort_kernel[(M,)](x, out, N, LENGTH=triton.next_power_of_2(N))
