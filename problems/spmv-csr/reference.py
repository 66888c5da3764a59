"""A sparse matrix in the CSR format, times a vector."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def rows_of(row_offsets: Tensor, nnz: int) -> Tensor:
    """The row of each entry."""
    entries = torch.arange(nnz, dtype=row_offsets.dtype, device=row_offsets.device)
    return torch.searchsorted(row_offsets, entries, right=True) - 1


def reference(row_offsets: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Inputs:
    products = values.double() * x[columns]
    y = products.new_zeros(len(row_offsets) - 1)
    return {"y": y.index_add_(0, rows_of(row_offsets, len(values)), products)}


def by_sparse_tensor(row_offsets: Tensor, columns: Tensor, values: Tensor, x: Tensor, y: Tensor) -> None:
    matrix = torch.sparse_csr_tensor(row_offsets, columns, values, (len(y), len(x)), check_invariants=False)
    torch.mv(matrix, x, out=y)


def by_index_add(row_offsets: Tensor, columns: Tensor, values: Tensor, x: Tensor, y: Tensor) -> None:
    y.zero_().index_add_(0, rows_of(row_offsets, len(values)), values * x[columns])


baseline = [by_sparse_tensor, by_index_add]


def work(row_offsets: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Work:
    return Work(
        flops=2 * len(values),
        bytes_read=row_offsets.nbytes + columns.nbytes + values.nbytes + 4 * len(columns.unique()),
        bytes_written=4 * (len(row_offsets) - 1),
    )


def check(row_offsets: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> None:
    M, N, nnz = len(row_offsets) - 1, len(x), len(values)
    if not (1 <= M <= 2**18 and 1 <= N <= 2**18 and 1 <= nnz <= 2**22):
        raise ValueError(f"M and N must be between 1 and {2**18}, and nnz between 1 and {2**22}.")
    if row_offsets[0] != 0 or row_offsets[-1] != nnz or (row_offsets.long().diff() < 0).any():
        raise ValueError(f"row_offsets must start at 0, never decrease, and end at nnz, which is {nnz}.")
    if columns.min() < 0 or columns.max() >= N:
        raise ValueError(f"Each column must be between 0 and {N - 1}.")
    if ((rows_of(row_offsets, nnz) * N + columns).diff() <= 0).any():
        raise ValueError("Within a row, the columns must increase.")
    if not (values * x[columns]).abs().sum().isfinite():
        raise ValueError("values, x and the sums of their products must be finite.")


def matrix(draw: Draw, M: int, N: int, nnz: int, extra: int) -> Inputs:
    """Random cuts give the rows their lengths, and one row gets `extra` entries more. None may exceed N."""
    cuts = draw.integers(M + 1, low=0, high=nnz - extra).sort().values
    cuts += extra * (torch.arange(M + 1, device=draw.device) > draw.integers(1, low=0, high=M - 1))
    cuts[0], cuts[-1] = 0, nnz

    # Each entry takes its column from a part of the row of its own, so the columns increase.
    rows = rows_of(cuts, nnz)
    lengths, places = cuts.diff()[rows], torch.arange(nnz, device=draw.device) - cuts[rows]
    first, end = places * N // lengths, (places + 1) * N // lengths
    columns = first + draw.integers(nnz, low=0, high=2**30) % (end - first)

    values = draw.normal(nnz) / lengths.sqrt()
    return {"row_offsets": cuts.int(), "columns": columns.int(), "values": values, "x": draw.normal(N)}


def even(draw: Draw, M: int, N: int, nnz: int) -> Inputs:
    return matrix(draw, M, N, nnz, extra=0)


def long_row(draw: Draw, M: int, N: int, nnz: int) -> Inputs:
    return matrix(draw, M, N, nnz, extra=min(N, nnz) // 2)


CASES = [
    Case("M=7, N=50, nnz=30", even, M=7, N=50, nnz=30),
    Case("M=1001, N=150, nnz=101, mostly empty rows", even, M=1001, N=150, nnz=101),
    Case("M=513, N=500, nnz=2049", even, M=513, N=500, nnz=2049),
    Case("M=100, N=9001, nnz=8192", even, M=100, N=9001, nnz=8192),
    Case("M=1500, N=40000, nnz=30011, one long row", long_row, M=1500, N=40000, nnz=30011),
    Case("M=70001, N=150, nnz=1009, mostly empty rows", even, M=70001, N=150, nnz=1009),
]
BENCHMARK = [
    Case("M=N=262144, nnz=4194304", even, M=2**18, N=2**18, nnz=2**22),
    Case("M=N=262144, nnz=4194304, one long row", long_row, M=2**18, N=2**18, nnz=2**22),
]
VALUE_KINDS = {"one long row": long_row}
