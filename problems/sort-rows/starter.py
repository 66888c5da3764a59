import triton
import triton.language as tl


@triton.jit
def sort_kernel(x_ptr, out_ptr, N, LENGTH: tl.constexpr):
    # 1. Load this program's row, padded to LENGTH.
    # 2. For each size and distance, let every place keep the smaller or the larger of itself and its partner.
    # 3. Store the first N places.
    pass


def solve(x, out):
    M, N = x.shape
    sort_kernel[(M,)](x, out, N, LENGTH=triton.next_power_of_2(N))
