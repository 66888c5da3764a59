"""The rows of a table that a list of ids names."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(table: Tensor, ids: Tensor) -> Inputs:
    return {"out": table[ids.long()]}


def baseline(table: Tensor, ids: Tensor, out: Tensor) -> None:
    torch.index_select(table, 0, ids, out=out)


def work(table: Tensor, ids: Tensor) -> Work:
    # A row that several tokens name need be read only once.
    row = table[0].nbytes
    return Work(flops=0, bytes_read=len(ids.unique()) * row + ids.nbytes, bytes_written=len(ids) * row)


def check(table: Tensor, ids: Tensor) -> None:
    (V, D), T = table.shape, len(ids)
    for name, size, limit in (("V", V, 2**20), ("D", D, 4096), ("T", T, 16384)):
        if not 1 <= size <= limit:
            raise ValueError(f"{name} must be between 1 and {limit}, but it is {size}.")
    if not ((ids >= 0) & (ids < V)).all():
        raise ValueError(f"Every id must be between 0 and {V - 1}, the last row of table.")
    if not table.isfinite().all():
        raise ValueError("table must be finite.")


def normal(draw: Draw, V: int, D: int, T: int) -> Inputs:
    ids = draw.integers(T, low=0, high=V - 1).int()
    ids[0], ids[-1] = V - 1, 0
    return {"table": draw.normal(V, D), "ids": ids}


def case(V: int, D: int, T: int, **options) -> Case:
    return Case(f"V={V}, D={D}, T={T}", normal, V=V, D=D, T=T, **options)


CASES = [
    case(V=7, D=1, T=19),
    case(V=50, D=36, T=131),
    case(V=40, D=1025, T=9),
    case(V=32, D=4096, T=16),
    case(V=70001, D=3, T=2201),
    # The last rows lie beyond 2^31 elements. The judge holds this table's 8.6 GB about six times.
    case(V=2**19 + 16, D=4096, T=64, gpu_memory_mb=75_000),
]
BENCHMARK = case(V=32000, D=2048, T=16384)
