"""How often each of 256 values occurs."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

BINS = 256


def reference(values: Tensor) -> Inputs:
    return {"counts": values.bincount(minlength=BINS)}


# bincount reads the largest value on the host, so a CUDA graph cannot hold it.
def by_histc(values: Tensor, counts: Tensor) -> None:
    counts.copy_(torch.histc(values.float(), BINS, 0, BINS))


def by_index_add(values: Tensor, counts: Tensor) -> None:
    counts.zero_().index_add_(0, values, counts.new_ones(1).expand(len(values)))


baseline = [by_histc, by_index_add]


def work(values: Tensor) -> Work:
    return Work(flops=len(values), bytes_read=values.nbytes, bytes_written=4 * BINS)


def check(values: Tensor) -> None:
    if not 1 <= len(values) <= 2**24:
        raise ValueError(f"N must be between 1 and {2**24}, but it is {len(values)}.")
    if values.min() < 0 or values.max() >= BINS:
        raise ValueError(f"Each value must be between 0 and {BINS - 1}.")


def uniform(draw: Draw, N: int) -> Inputs:
    return {"values": draw.integers(N, low=0, high=BINS - 1).int()}


def skewed(draw: Draw, N: int) -> Inputs:
    values = uniform(draw, N)["values"]
    return {"values": torch.where(draw.uniform(N) < 0.9, values[0], values)}


CASES = [
    Case("N=1", uniform, N=1),
    Case("N=1023", uniform, N=1023),
    Case("N=4097, skewed", skewed, N=4097),
    Case("N=32768", uniform, N=32768),
    Case("N=270001, skewed", skewed, N=270001),
    Case("N=3000017", uniform, N=3000017, cpu=False),
]
BENCHMARK = [Case("N=16777216, uniform", uniform, N=2**24), Case("N=16777216, skewed", skewed, N=2**24)]
VALUE_KINDS = {"uniform values": uniform, "skewed values": skewed}
