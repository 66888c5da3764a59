import triton
import triton.language as tl


@triton.jit
def spmv_kernel(row_offsets_ptr, columns_ptr, values_ptr, x_ptr, y_ptr, BLOCK_SIZE: tl.constexpr):
    # 1. Load where this program's row starts and ends.
    # 2. Loop over its entries, gather their elements of x, and accumulate the products.
    # 3. Store the sum.
    pass


def solve(row_offsets, columns, values, x, y):
    M = y.numel()

    # A program for each row is the place to start. Once that passes, divide the entries instead.
    spmv_kernel[(M,)](row_offsets, columns, values, x, y, BLOCK_SIZE=32, num_warps=1)
