import torch

from grader.authoring import Case, Work


def reference(x, y, rows):
    return {"out": x.double() + y.double()}


def work(x, y, rows):
    return Work(flops=x.numel(), bytes_read=x.nbytes + y.nbytes, bytes_written=x.nbytes)


def normal(draw, M, N):
    rows = torch.tensor([M], dtype=torch.int32, device=draw.device)
    return {"x": draw.normal(M, N), "y": draw.normal(M, N), "rows": rows}


BENCHMARK = Case("larger", normal, M=11, N=12)
CASES = [BENCHMARK, Case("e4m3", normal, M=5, N=20)]
