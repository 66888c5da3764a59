"""A CSR matrix times a vector. Every program takes the same number of entries, whatever rows they are in."""

import triton
import triton.language as tl


@triton.jit
def add_within_a_row(left_row, left_sum, right_row, right_sum):
    return right_row, tl.where(left_row == right_row, left_sum + right_sum, right_sum)


@triton.jit
def spmv_kernel(row_offsets_ptr, columns_ptr, values_ptr, x_ptr, y_ptr, M, nnz, BLOCK_SIZE: tl.constexpr):
    lanes = tl.arange(0, BLOCK_SIZE)
    entries = tl.program_id(0) * BLOCK_SIZE + lanes
    mask = entries < nnz

    columns = tl.load(columns_ptr + entries, mask=mask)
    products = tl.load(values_ptr + entries, mask=mask) * tl.load(x_ptr + columns, mask=mask)

    # The last row that starts at or before the entry is always among the `span` rows from `rows` on.
    rows = tl.zeros((BLOCK_SIZE,), tl.int32)
    span = tl.full((), M, tl.int32)
    while span > 1:
        half = span // 2
        rows = tl.where(tl.load(row_offsets_ptr + rows + half) <= entries, rows + half, rows)
        span -= half

    # The last lane of each run holds its sum. Another program may have more of the same row.
    _, sums = tl.associative_scan((rows, products), 0, add_within_a_row)
    ends_a_run = (entries + 1 == tl.load(row_offsets_ptr + rows + 1)) | (lanes == BLOCK_SIZE - 1)
    tl.atomic_add(y_ptr + rows, sums, mask=mask & ends_a_run, sem="relaxed")


def solve(row_offsets, columns, values, x, y):
    M, nnz = y.numel(), values.numel()

    y.zero_()
    block_size = 512
    spmv_kernel[(triton.cdiv(nnz, block_size),)](row_offsets, columns, values, x, y, M, nnz, block_size)
