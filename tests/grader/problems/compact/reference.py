import torch

from grader.authoring import Case, Free, Work, require


def reference(x):
    count = (x > 0).sum()
    kept_first = x[(x <= 0).byte().argsort(stable=True)]
    return {"out": Free(kept_first, where=torch.arange(len(x), device=x.device) >= count), "count": count}


def any_order(got, expected, x):
    kept, right = (each["out"][: expected["count"]] for each in (got, expected))
    require(torch.isin(kept, right), "out holds a value that is no positive element of x.")
    require(torch.equal(kept.sort().values, right.sort().values), "out holds one value in place of another.")


def work(x):
    return Work(flops=0, bytes_read=x.nbytes, bytes_written=0)


def normal(draw, N):
    return {"x": draw.normal(N)}


CASES = [Case("N=100", normal, N=100)]
BENCHMARK = Case("N=300", normal, N=300)
