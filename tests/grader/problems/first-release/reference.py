"""Its names and parameters are ones that a later format could be tempted to claim."""

import math

import torch

from grader.authoring import Case, Work


def compare(mode):
    return math.copysign(1, mode.startswith("add") - 0.5)


def checker(x):
    return x[::2]


def reference(x, row, N, mode, table):
    table = table.double()
    table[row] += compare(mode) * N * x.double()
    return {"table": table, "evens": checker(x)}


def work(x, row, N, mode, table):
    return Work(len(x), x.nbytes, x.nbytes)


def make(draw, strided, group, weight):
    return {
        "x": draw.normal(2 * group)[::2] if strided else draw.normal(group),
        "row": torch.tensor([draw.layout.randrange(3)], dtype=torch.int32, device=draw.device),
        "N": weight,
        "mode": "subtract",
        "table": draw.normal(group, 3).T,
    }


CASES = (Case("a view, which arrives contiguous", make, strided=True, group=21, weight=3),)
BENCHMARK = Case("N=32", make, strided=False, group=32, weight=2)
