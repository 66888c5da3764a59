"""Top-k by selection. A program keeps its row in registers, and takes out the maximum k times."""

import triton
import triton.language as tl


@triton.jit
def top_k_kernel(x_ptr, values_ptr, indices_ptr, N, k, BLOCK_SIZE: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK_SIZE)
    x = tl.load(x_ptr + row * N + columns, mask=columns < N, other=-float("inf"))

    for rank in range(k):
        value, index = tl.max(x, axis=0, return_indices=True)
        tl.store(values_ptr + row * k + rank, value)
        tl.store(indices_ptr + row * k + rank, index)

        # By column and not by value, so that the winner's equals stay.
        x = tl.where(columns == index, -float("inf"), x)


def solve(x, k, values, indices):
    M, N = x.shape

    # One warp reduces without a barrier, so a short row gets no more.
    block_size = triton.next_power_of_2(N)
    top_k_kernel[(M,)](x, values, indices, N, k, BLOCK_SIZE=block_size, num_warps=max(1, block_size // 1024))
