import torch
from helpers import sparse

from grader.authoring import Case, Work


def reference(starts, columns, x, scale):
    sums = torch.nn.functional.pad(x.double()[columns.long()].cumsum(0), (1, 0))
    return {"y": scale * sums[starts.long()].diff()}


def work(starts, columns, x, scale):
    return Work(flops=0, bytes_read=starts.nbytes, bytes_written=starts.nbytes - 4)


CASES = [Case("M=40", sparse, M=40, N=20)]
BENCHMARK = Case("M=99", sparse, M=99, N=50)
