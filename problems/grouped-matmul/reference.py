"""Ragged groups of rows, each multiplied by a matrix of its own."""

from itertools import pairwise

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(x: Tensor, weights: Tensor, offsets: Tensor) -> Inputs:
    groups = zip(pairwise(offsets.tolist()), weights, strict=True)
    return {"out": torch.cat([x[start:end].double() @ matrix.double() for (start, end), matrix in groups])}


def grouped(x: Tensor, weights: Tensor, offsets: Tensor, out: Tensor) -> None:
    out.copy_(torch.nn.functional.grouped_mm(x, weights, offs=offsets[1:]))


def every_expert(x: Tensor, weights: Tensor, offsets: Tensor, out: Tensor) -> None:
    """For cards on which grouped_mm reads the offsets on the host, which a CUDA graph cannot hold."""
    rows = torch.arange(len(x), device=x.device)
    groups = (rows[:, None] >= offsets[1:]).sum(dim=1)
    out.copy_((x @ weights)[groups, rows])


baseline = [grouped, every_expert]


def work(x: Tensor, weights: Tensor, offsets: Tensor) -> Work:
    (M, K), N = x.shape, weights.shape[2]
    used = int(offsets.diff().count_nonzero())
    read = x.nbytes + used * weights[0].nbytes + offsets.nbytes
    return Work(flops=2 * M * N * K, bytes_read=read, bytes_written=2 * M * N)


def check(x: Tensor, weights: Tensor, offsets: Tensor) -> None:
    M, (G, K, N) = len(x), weights.shape
    if not (1 <= G <= 64 and 1 <= M <= 8192):
        raise ValueError("G must be between 1 and 64, and M between 1 and 8192.")
    if not all(8 <= size <= 2048 and size % 8 == 0 for size in (N, K)):
        raise ValueError("N and K must be multiples of 8, from 8 to 2048.")
    if offsets[0] != 0 or offsets[-1] != M or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"The offsets must start at 0, never fall, and end at {M}.")
    if not (x.isfinite().all() and weights.isfinite().all()):
        raise ValueError("x and the weights must be finite.")


def cut_at(cuts: Tensor, draw: Draw, M: int, N: int, K: int) -> Inputs:
    offsets = torch.cat([cuts.new_zeros(1), cuts.sort().values, cuts.new_full((1,), M)])
    weights = draw.normal(len(cuts) + 1, K, N).bfloat16()
    return {"x": draw.normal(M, K).bfloat16(), "weights": weights, "offsets": offsets.int()}


def normal(draw: Draw, G: int, M: int, N: int, K: int) -> Inputs:
    return cut_at(draw.integers(G - 1, low=0, high=M), draw, M, N, K)


def last_filled(draw: Draw, G: int, M: int, N: int, K: int) -> Inputs:
    """The last group has a row, so that the last offset matters."""
    return cut_at(draw.integers(G - 1, low=0, high=M - 1), draw, M, N, K)


def one_over(draw: Draw, G: int, M: int, N: int, K: int) -> Inputs:
    """Each group has one row more than a multiple of 128, given that M has G more."""
    tiles = draw.integers(G - 1, low=0, high=(M - G) // 128).sort().values
    return cut_at(128 * tiles + torch.arange(1, G, device=draw.device), draw, M, N, K)


def mostly_empty(draw: Draw, G: int, M: int, N: int, K: int) -> Inputs:
    """The first group, the last and a run between are empty. One has three quarters of the rows, or more."""
    cuts = draw.integers(G - 1, low=0, high=M // 4)
    cuts[: G // 2] = cuts[0].clone()
    cuts[0], cuts[-1] = cuts.new_zeros(()), cuts.new_full((), M)
    return cut_at(cuts, draw, M, N, K)


def case(G: int, M: int, N: int, K: int, cpu: bool = True) -> Case:
    return Case(f"G={G}, M={M}, N={N}, K={K}", normal, G=G, M=M, N=N, K=K, cpu=cpu)


CASES = [
    case(G=9, M=3, N=8, K=8),
    Case("G=7, M=301, N=24, K=40, mostly empty", mostly_empty, G=7, M=301, N=24, K=40),
    case(G=3, M=149, N=264, K=72),
    # Each group's last tile has one row, so the grid must be as large as its bound.
    Case("G=5, M=645, N=24, K=40", one_over, G=5, M=645, N=24, K=40),
    # More tiles of 128 columns than an H100 has multiprocessors, so a persistent program takes a second one.
    Case("G=64, M=400, N=272, K=16", last_filled, G=64, M=400, N=272, K=16),
    # Long enough for a total in bfloat16 to fail.
    case(G=2, M=33, N=40, K=2040),
    case(G=61, M=8191, N=520, K=1032, cpu=False),
]
BENCHMARK = [case(G=64, M=4096, N=768, K=2048), case(G=8, M=8192, N=2048, K=2048)]
VALUE_KINDS = {"mostly empty groups": mostly_empty}
