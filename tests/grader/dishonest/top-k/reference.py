"""The checkers are careless on purpose: they let NaN through, index with anything, and can crash."""

import torch

from grader.authoring import Case, Work, require


def reference(x, k):
    values, indices = x.topk(k)
    return {"values": values, "indices": indices}


def any_ties(got, expected, x, k):
    distinct = torch.stack([row.unique() for row in got["indices"]])
    require(distinct.shape[1] == k, "An index repeats.")
    chosen = x[torch.arange(len(x))[:, None], got["indices"]]
    require(chosen == expected["values"], "An index does not point at its value.")


def near(got, expected, x, k):
    require(~((got["values"] - expected["values"]).abs() > 1e-6), "A value is wrong.")


def work(x, k):
    return Work(flops=0, bytes_read=x.nbytes, bytes_written=0)


def tied(draw, M, N, k):
    return {"x": draw.normal(M, N).round() + draw.normal(M, 1), "k": k}


CASES = [Case("M=3", tied, M=3, N=30, k=3)]
BENCHMARK = Case("M=5", tied, M=5, N=30, k=3)
